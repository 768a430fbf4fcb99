"""The loops of registration. Each handles a range of slices, so callers can thread it.

A field is [component, z, y, x] on a coarse grid whose axes are those of the image it deforms:
`to_field` holds, for x, y and z, the scale and offset from the image's index to the field's.
A descriptor is [z, y, x, 8], one vector register a voxel, whose last lane is 1 where it is valid.
"""

from libc.stdlib cimport calloc, free
from libc.string cimport memset

include "kernel.pxi"
include "trilinear.pxi"

cdef enum:
    LANES = 8


def warp(
    const float[:, :, :, ::1] values, const float[:, :, :, ::1] field, const float[:, ::1] to_field,
    const float[:, ::1] to_source, const float[:, ::1] vector_to_source, float[:, :, :, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """out(i) = values(to_source i + vector_to_source field(i)), for each channel."""
    cdef Py_ssize_t nx = out.shape[3], z, y, x, channel
    cdef float* index = _allocate(3 * (nx + field.shape[3] + 1))
    with nogil:
        for z in range(start, stop):
            for y in range(out.shape[2]):
                _locate_row(field, to_field, to_source, vector_to_source, z, y, nx, index)
                for channel in range(out.shape[0]):
                    for x in range(nx):
                        out[channel, z, y, x] = trilinear(
                            &values[channel, 0, 0, 0],
                            values.shape[3], values.shape[2], values.shape[1],
                            index[x], index[nx + x], index[2 * nx + x],
                        )
    free(index)


def pool_forces(
    const float[:, :, :, ::1] fixed, const float[:, :, :, ::1] moving,
    const float[:, :, :, ::1] field, const float[:, ::1] to_field,
    const float[:, ::1] to_source, const float[:, ::1] vector_to_source,
    const Py_ssize_t[::1] cell_zyx, float[:, :, :, ::1] forces, Py_ssize_t start, Py_ssize_t stop,
):
    """Sums f(i) · m(i + 1) − f(i + 1) · m(i) along x, y and z over each cell of the field.

    f is the fixed descriptor and m the deformed moving one. `start` and `stop` count cells.
    """
    cdef Py_ssize_t nz = fixed.shape[0], ny = fixed.shape[1], nx = fixed.shape[2]
    cdef Py_ssize_t z, y, axis, cz, cy
    cdef Py_ssize_t row = LANES * nx, plane = row * ny, cells_y = forces.shape[2]
    cdef Py_ssize_t first = start * cell_zyx[0], last = min(stop * cell_zyx[0], nz)
    # Two planes each of f and m, this slice's and the one before; then a row of sums per cell row.
    cdef float* planes = _allocate(4 * plane + 3 * row * cells_y + 3 * (nx + field.shape[3] + 1))
    cdef float* sums = planes + 4 * plane
    cdef float* index = sums + 3 * row * cells_y
    cdef float* f
    cdef float* before
    cdef float* total
    with nogil:
        for z in range(max(first - 1, 0), last):
            for y in range(ny):
                f = planes + (z & 1) * 2 * plane + y * row
                _locate_row(field, to_field, to_source, vector_to_source, z, y, nx, index)
                _deform_row(
                    &fixed[z, y, 0, 0], &moving[0, 0, 0, 0], index, nx, ny, nz, f, f + plane
                )
                if z < first:
                    continue
                before = planes + (~z & 1) * 2 * plane + y * row
                total = sums + 3 * row * (y // cell_zyx[1])
                _add_pairs(total, f, f + LANES, plane, row - LANES)
                if y:
                    _add_pairs(total + row, f - row, f, plane, row)
                if z:
                    _add_pairs(total + 2 * row, before, f, plane, row)
            if z >= first and (z + 1 == last or (z + 1) % cell_zyx[0] == 0):
                cz = z // cell_zyx[0]
                for cy in range(cells_y):
                    for axis in range(3):
                        total = sums + (3 * cy + axis) * row
                        _sum_cells(total, row, LANES * cell_zyx[2], &forces[axis, cz, cy, 0])
                memset(sums, 0, 3 * row * cells_y * sizeof(float))
    free(planes)


def describe_gradients(
    const float[:, :, :, ::1] gradient, float noise, float[:, :, :, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """The traceless part of n nᵀ, where n = g / √(|g|² + noise²), as six lanes."""
    cdef Py_ssize_t k, j, i
    cdef float x, y, z, third, scale, root_two = 1.4142135
    cdef float* lanes
    with nogil:
        for k in range(start, stop):
            for j in range(out.shape[1]):
                for i in range(out.shape[2]):
                    x, y, z = gradient[0, k, j, i], gradient[1, k, j, i], gradient[2, k, j, i]
                    third = (x * x + y * y + z * z) * <float> (1 / 3.0)
                    scale = 1 / (3 * third + noise * noise)
                    lanes = &out[k, j, i, 0]
                    lanes[0] = (x * x - third) * scale
                    lanes[1] = (y * y - third) * scale
                    lanes[2] = (z * z - third) * scale
                    scale *= root_two
                    lanes[3], lanes[4], lanes[5] = x * y * scale, x * z * scale, y * z * scale
                    lanes[6], lanes[7] = 0, 1


cdef float* _allocate(Py_ssize_t count) except NULL:
    cdef float* memory = <float*> calloc(count, sizeof(float))
    if not memory:
        raise MemoryError
    return memory


cdef inline void _locate_row(
    const float[:, :, :, ::1] field, const float[:, ::1] to_field, const float[:, ::1] to_source,
    const float[:, ::1] turn, Py_ssize_t z, Py_ssize_t y, Py_ssize_t nx, float* index,
) noexcept nogil:
    """Where a row's voxels lie in the source, as runs of x, y and z; scratch space follows them."""
    cdef Py_ssize_t cells = field.shape[3], c, x, axis, cell
    cdef float* coarse = index + 3 * nx
    cdef float v = _clamp(to_field[1, 0] * y + to_field[1, 1], field.shape[2])
    cdef float w = _clamp(to_field[2, 0] * z + to_field[2, 1], field.shape[1])
    cdef Py_ssize_t j = <Py_ssize_t> v, k = <Py_ssize_t> w
    cdef Py_ssize_t j1 = min(j + 1, field.shape[2] - 1), k1 = min(k + 1, field.shape[1] - 1)
    cdef float vector[3]
    cdef float near, far, u
    v, w = v - j, w - k
    for c in range(cells):
        for axis in range(3):
            near = field[axis, k, j, c] + v * (field[axis, k, j1, c] - field[axis, k, j, c])
            far = field[axis, k1, j, c] + v * (field[axis, k1, j1, c] - field[axis, k1, j, c])
            vector[axis] = near + w * (far - near)
        for axis in range(3):
            coarse[3 * c + axis] = (
                turn[axis, 0] * vector[0] + turn[axis, 1] * vector[1] + turn[axis, 2] * vector[2]
                + (to_source[axis, 1] * y + to_source[axis, 2] * z + to_source[axis, 3])
            )
    for x in range(nx):
        u = _clamp(to_field[0, 0] * x + to_field[0, 1], cells)
        cell = <Py_ssize_t> u
        u -= cell
        for axis in range(3):
            near = coarse[3 * cell + axis]
            near += u * (coarse[3 * cell + 3 + axis] - near)
            index[axis * nx + x] = near + to_source[axis, 0] * x


cdef vectorised _deform_row(
    const float* fixed, const float* moving, const float* index,
    Py_ssize_t nx, Py_ssize_t ny, Py_ssize_t nz, float* f, float* m,
) noexcept nogil:
    """Both descriptors along a row, faded to zero where either has nothing to say."""
    cdef Py_ssize_t at, lane, i, j, k, dx, dy, dz
    cdef float x, y, z, weight, outside, top, bottom, near
    cdef float mixed[LANES]
    cdef const float* p
    for at in range(nx):
        x, y = _clamp(index[at], nx), _clamp(index[nx + at], ny)
        z = _clamp(index[2 * nx + at], nz)
        outside = abs(x - index[at]) + abs(y - index[nx + at]) + abs(z - index[2 * nx + at])
        i, j, k = <Py_ssize_t> x, <Py_ssize_t> y, <Py_ssize_t> z
        dx, dy, dz = LANES * (i + 1 < nx), LANES * nx * (j + 1 < ny), LANES * nx * ny * (k + 1 < nz)
        p = moving + LANES * ((k * ny + j) * nx + i)
        x, y, z = x - i, y - j, z - k
        for lane in range(LANES):
            top = p[lane] + x * (p[dx + lane] - p[lane])
            bottom = p[dy + lane] + x * (p[dy + dx + lane] - p[dy + lane])
            near = top + y * (bottom - top)
            top = p[dz + lane] + x * (p[dz + dx + lane] - p[dz + lane])
            bottom = p[dz + dy + lane] + x * (p[dz + dy + dx + lane] - p[dz + dy + lane])
            mixed[lane] = near + z * (top + y * (bottom - top) - near)
        weight = max(1 - outside, <float> 0) * mixed[LANES - 1] * fixed[LANES * at + LANES - 1]
        for lane in range(LANES):
            m[LANES * at + lane] = weight * mixed[lane]
        for lane in range(LANES):
            mixed[lane] = weight * fixed[LANES * at + lane]
        for lane in range(LANES):
            f[LANES * at + lane] = mixed[lane]


cdef vectorised _add_pairs(
    float* total, const float* here, const float* next, Py_ssize_t to_moving, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        total[i] += here[i] * next[to_moving + i] - next[i] * here[to_moving + i]


cdef vectorised _sum_cells(
    const float* total, Py_ssize_t count, Py_ssize_t per_cell, float* out
) noexcept nogil:
    cdef Py_ssize_t cell, i, lane
    cdef float lanes[LANES]
    for cell in range((count + per_cell - 1) // per_cell):
        for lane in range(LANES):
            lanes[lane] = 0
        i = cell * per_cell
        while i < min((cell + 1) * per_cell, count):
            for lane in range(LANES):
                lanes[lane] += total[i + lane]
            i += LANES
        out[cell] = (lanes[0] + lanes[1] + lanes[2]) + (lanes[3] + lanes[4] + lanes[5]) + lanes[6]


cdef inline float _clamp(float index, Py_ssize_t size) noexcept nogil:
    return min(index, <float> (size - 1)) if index > 0 else 0
