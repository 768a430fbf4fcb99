"""Paints solids into a grid, one small tile at a time so that far solids cost nothing."""

from libc.math cimport fabsf, sqrtf

include "kernel.pxi"
include "trilinear.pxi"

cdef enum:
    TILE = 1024  # the most voxels in a tile

cdef float FAR = 1e4

# The next three mirror the record types in painting.py.
cdef struct Segment:
    float start[3]
    float axis[3]  # to the other end, in the squashed frame
    float squash[9]
    float radius
    float growth
    int ends_solid

cdef struct Part:
    int first_segment
    int stop_segment
    int first_layer
    int stop_layer
    float blend
    float roughness
    float reach  # how far outside its surface a layer, blend or roughness can matter
    float core  # how far inside its surface everything is the last layer
    float centre[3]
    float extent

cdef struct Layer:
    float depth
    int tissue
    unsigned long long covers

cdef struct Tile:
    int count
    float centre[3]
    float radius
    float x[TILE]
    float y[TILE]
    float z[TILE]
    float solid[TILE]
    float distance[TILE]
    float patch[TILE]
    float share[TILE]
    int tissue[TILE]
    int other[TILE]


def paint_tiles(
    const float[:, :, :, ::1] corners_mm, const Py_ssize_t[::1] tile_zyx,
    const Part[::1] parts, const Segment[::1] segments, const Layer[::1] layers,
    const float[:, :, ::1] noise, float edge_mm,
    unsigned char[:, :, :, ::1] tissues, float[:, :, :, ::1] fields,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Fills `tissues` (main, other) and `fields` (other's share, grain, patch), by tile rows."""
    cdef Tile tile
    cdef const float* table = &noise[0, 0, 0]
    cdef Py_ssize_t tz, ty, tx, k, j, i, p, n, size = noise.shape[0]
    cdef Py_ssize_t dz = tile_zyx[0], dy = tile_zyx[1], dx = tile_zyx[2]
    if dz * dy * dx > TILE:
        raise ValueError("the tile is too large")
    with nogil:
        for tz in range(start, stop):
            for ty in range(corners_mm.shape[1] - 1):
                for tx in range(corners_mm.shape[2] - 1):
                    _place(&tile, corners_mm, tz, ty, tx, dz, dy, dx)
                    for p in range(parts.shape[0]):
                        if _measure(&tile, &parts[p], &segments[0], edge_mm):
                            if p == 0:
                                _texture(&tile, table, size, 1 / 9.0, tile.patch)
                            _cover(&tile, &parts[p], &layers[0], edge_mm)
                        elif p == 0:
                            break  # outside the body
                    else:
                        _texture(&tile, table, size, 1 / 2.6, tile.solid)
                        for k in range(tz * dz, min((tz + 1) * dz, tissues.shape[1])):
                            for j in range(ty * dy, min((ty + 1) * dy, tissues.shape[2])):
                                n = ((k - tz * dz) * dy + j - ty * dy) * dx - tx * dx
                                for i in range(tx * dx, min((tx + 1) * dx, tissues.shape[3])):
                                    tissues[0, k, j, i] = tile.tissue[n + i]
                                    tissues[1, k, j, i] = tile.other[n + i]
                                    fields[0, k, j, i] = tile.share[n + i]
                                    fields[1, k, j, i] = tile.solid[n + i]
                                    fields[2, k, j, i] = tile.patch[n + i]


cdef void _place(
    Tile* tile, const float[:, :, :, ::1] corners, Py_ssize_t tz, Py_ssize_t ty, Py_ssize_t tx,
    Py_ssize_t dz, Py_ssize_t dy, Py_ssize_t dx,
) noexcept nogil:
    """Each voxel's place in the anatomy, between those of the tile's corners; all start as air."""
    cdef Py_ssize_t axis, k, j, i, side
    cdef float ends[2]
    cdef float top, bottom, step, low, high, squared = 0
    cdef float* out
    tile.count = dz * dy * dx
    for axis in range(3):
        out = &tile.x[0] if axis == 0 else &tile.y[0] if axis == 1 else &tile.z[0]
        low, high = FAR, -FAR
        for k in range(dz):
            for j in range(dy):
                for side in range(2):
                    top = _mix(
                        corners[tz, ty, tx + side, axis], corners[tz + 1, ty, tx + side, axis],
                        <float> k / dz,
                    )
                    bottom = _mix(
                        corners[tz, ty + 1, tx + side, axis],
                        corners[tz + 1, ty + 1, tx + side, axis], <float> k / dz,
                    )
                    ends[side] = _mix(top, bottom, <float> j / dy)
                    low, high = min(low, ends[side]), max(high, ends[side])
                step = (ends[1] - ends[0]) / dx
                for i in range(dx):
                    out[i] = ends[0] + step * <int> i
                out += dx
        tile.centre[axis] = (low + high) / 2
        squared += (high - low) * (high - low) / 4
    tile.radius = sqrtf(squared)
    for i in range(tile.count):
        tile.tissue[i] = tile.other[i] = 0
        tile.share[i] = 0


cdef bint _measure(
    Tile* tile, const Part* part, const Segment* segments, float edge
) noexcept nogil:
    """The signed distance from each voxel to the part; False if the tile is out of its reach."""
    cdef float reach = tile.radius + part.reach + edge, distance
    cdef float x = tile.centre[0], y = tile.centre[1], z = tile.centre[2]
    cdef bint near = False, solid_near = False
    cdef int s
    if _length(x - part.centre[0], y - part.centre[1], z - part.centre[2]) > part.extent + reach:
        return False
    for s in range(part.first_segment, part.stop_segment):
        distance = _distance(&segments[s], x, y, z)
        if distance < -(tile.radius + part.core + edge):
            _fill(tile.distance, tile.count, -FAR)
            return True
        if distance < reach:
            if not solid_near:
                _fill(tile.solid, tile.count, FAR)
            solid_near = True
            _add_segment(tile, segments[s])
        if segments[s].ends_solid and solid_near:
            if not near:
                _fill(tile.distance, tile.count, FAR)
            near, solid_near = True, False
            _blend(tile, part.blend)
    return near


cdef vectorised _add_segment(Tile* tile, Segment segment) noexcept nogil:
    cdef int i
    for i in range(tile.count):
        tile.solid[i] = min(tile.solid[i], _distance(&segment, tile.x[i], tile.y[i], tile.z[i]))


cdef vectorised _blend(Tile* tile, float width) noexcept nogil:
    """A smooth minimum, which fills the crease where two solids meet."""
    cdef int i
    cdef float overlap, quarter = 1 / (4 * width + 1e-6)
    for i in range(tile.count):
        overlap = max(width - fabsf(tile.distance[i] - tile.solid[i]), <float> 0)
        tile.distance[i] = min(tile.distance[i], tile.solid[i]) - overlap * overlap * quarter


cdef vectorised _cover(
    Tile* tile, const Part* part, const Layer* layers, float edge
) noexcept nogil:
    """Lays each layer over the tissues it may cover, keeping the two largest in each voxel."""
    cdef int i, index, tissue, main, other, over_main, over_other, wins, recedes, creeps, replaces
    cdef unsigned int low, high
    cdef float cover, share, depth
    cdef float slope = 1 / edge, roughness = part.roughness, half = 0.5, one = 1
    for index in range(part.first_layer, part.stop_layer):
        depth, tissue = layers[index].depth, layers[index].tissue
        low, high = <unsigned int> layers[index].covers, layers[index].covers >> 32
        for i in range(tile.count):
            cover = min(half - (tile.distance[i] + roughness * tile.patch[i] + depth) * slope, one)
            main, other, share = tile.tissue[i], tile.other[i], tile.share[i]
            over_main = ((low if main < 32 else high) >> (main & 31)) & 1
            over_other = ((low if other < 32 else high) >> (other & 31)) & 1
            wins = over_main & (cover >= half)
            # A border with a tissue that may not be covered stays where it was.
            recedes = wins & (over_other | (one - cover > share))
            creeps = (1 - wins) & over_main & (cover > share)
            replaces = creeps | ((1 - over_main) & over_other & (cover >= half))
            tile.tissue[i] = tissue if wins else main
            tile.other[i] = main if recedes else tissue if replaces else other
            tile.share[i] = one - cover if recedes else cover if creeps else share


cdef void _texture(
    Tile* tile, const float* noise, Py_ssize_t size, float per_mm, float* out
) noexcept nogil:
    """Reads a periodic table, along skewed axes so that its lattice does not show."""
    cdef int i
    cdef float x, y, z, a = 2 * per_mm / 3, b = per_mm / 3
    for i in range(tile.count):
        x, y, z = tile.x[i], tile.y[i], tile.z[i]
        out[i] = trilinear(
            noise, size, size, size,
            _wrap(a * x + a * y - b * z, size - 1),
            _wrap(a * y + a * z - b * x, size - 1),
            _wrap(a * z + a * x - b * y, size - 1),
        )


cdef inline float _distance(const Segment* segment, float x, float y, float z) noexcept nogil:
    """To a cone with round ends. Squashing only shrinks, so this never overstates a distance."""
    cdef const float* m = &segment.squash[0]
    cdef const float* a = &segment.axis[0]
    x, y, z = x - segment.start[0], y - segment.start[1], z - segment.start[2]
    x, y, z = (
        m[0] * x + m[1] * y + m[2] * z, m[3] * x + m[4] * y + m[5] * z,
        m[6] * x + m[7] * y + m[8] * z,
    )
    cdef float inverse = 1 / (a[0] * a[0] + a[1] * a[1] + a[2] * a[2] + <float> 1e-6)
    cdef float t = min(max((x * a[0] + y * a[1] + z * a[2]) * inverse, <float> 0), <float> 1)
    return _length(x - t * a[0], y - t * a[1], z - t * a[2]) - segment.radius - t * segment.growth


cdef inline float _length(float x, float y, float z) noexcept nogil:
    return sqrtf(x * x + y * y + z * z)


cdef inline float _mix(float first, float second, float share) noexcept nogil:
    return first + share * (second - first)


cdef inline float _wrap(float value, Py_ssize_t period) noexcept nogil:
    """`value` modulo a power of two."""
    value += 4096
    return value - (<int> value & ~(period - 1))


cdef inline void _fill(float* values, int count, float value) noexcept nogil:
    cdef int i
    for i in range(count):
        values[i] = value
