"""One k-means step of SLIC.

Voxels are taken in tiles of 4 × 4 × 4 that stay in cache while each nearby centre is tried
against all 64 at once, so the vector lanes are full however small the supervoxels are.
"""

from libc.math cimport INFINITY, fabsf
from libc.stdlib cimport free, malloc

include "kernel.pxi"

cpdef enum:
    TILE = 4
    MAX_CHANNELS = 8

cdef enum:
    LANES = TILE * TILE * TILE

cdef struct Tile:
    float values[3 + MAX_CHANNELS][LANES]  # scaled z, y and x, then the channels
    int nearest[LANES]


cdef vectorised _assign(
    Tile* tile, const float* centres, Py_ssize_t width, const int* candidates, Py_ssize_t count
) noexcept nogil:
    cdef float best[LANES]
    cdef float distance[LANES]
    cdef int nearest[LANES]
    cdef const float* centre
    cdef float a, b, c
    cdef int label, closer
    cdef Py_ssize_t i, k, n
    for i in range(LANES):
        best[i], nearest[i] = INFINITY, tile.nearest[i]
    for n in range(count):
        label = candidates[n]
        centre = centres + label * width
        for i in range(LANES):
            a = tile.values[0][i] - centre[0]
            b = tile.values[1][i] - centre[1]
            c = tile.values[2][i] - centre[2]
            distance[i] = a * a + b * b + c * c
        for k in range(3, width):
            c = centre[k]
            for i in range(LANES):
                a = tile.values[k][i] - c
                distance[i] += a * a
        for i in range(LANES):
            a, b = distance[i], best[i]
            closer = -<int> (a < b)
            nearest[i] = (label & closer) | (nearest[i] & ~closer)
            best[i] = a if a < b else b
    for i in range(LANES):
        tile.nearest[i] = nearest[i]


cdef Py_ssize_t _within_reach(
    const float* coordinate, Py_ssize_t width, const int* among, Py_ssize_t count,
    Py_ssize_t first, float step, float reach, int* out,
) noexcept nogil:
    """The centres whose window meets the tile that starts at `first` along one axis."""
    cdef float half = 0.5 * (TILE - 1) * step, middle = first * step + half
    cdef Py_ssize_t n, found = 0
    for n in range(count):
        out[found] = among[n]
        found += fabsf(coordinate[among[n] * width] - middle) <= reach + half
    return found


def assign_layer(
    const float[:, :, :, ::1] features, const float[:, ::1] centres, const float[::1] step_zyx,
    const float[::1] reach_zyx, int[:, :, ::1] labels, double[:, ::1] sums, Py_ssize_t z0,
):
    """Label the layer of tiles from slice `z0`, and add each voxel and a count to its centre's sums."""
    cdef Py_ssize_t nz = labels.shape[0], ny = labels.shape[1], nx = labels.shape[2]
    cdef Py_ssize_t total = centres.shape[0], width = centres.shape[1], volume = nz * ny * nx
    cdef Py_ssize_t row, column, y0, x0, z, y, x, i, k, in_layer, in_row, in_tile
    cdef Py_ssize_t where[LANES]
    cdef bint real[LANES]
    cdef const float* table = &centres[0, 0]
    cdef const float* channels = &features[0, 0, 0, 0]
    cdef int* flat = &labels[0, 0, 0]
    cdef double* target
    cdef Tile tile
    cdef int* layer = <int*> malloc(3 * total * sizeof(int))
    if not layer:
        raise MemoryError
    cdef int* strip = layer + total
    cdef int* near = strip + total
    with nogil:
        for i in range(total):
            layer[i] = i
        in_layer = _within_reach(table, width, layer, total, z0, step_zyx[0], reach_zyx[0], layer)
        for row in range((ny + TILE - 1) // TILE):
            y0 = row * TILE
            in_row = _within_reach(
                table + 1, width, layer, in_layer, y0, step_zyx[1], reach_zyx[1], strip
            )
            for column in range((nx + TILE - 1) // TILE):
                x0 = column * TILE
                in_tile = _within_reach(
                    table + 2, width, strip, in_row, x0, step_zyx[2], reach_zyx[2], near
                )
                i = 0
                for z in range(z0, z0 + TILE):
                    for y in range(y0, y0 + TILE):
                        for x in range(x0, x0 + TILE):
                            real[i] = (z < nz) & (y < ny) & (x < nx)
                            where[i] = (z * ny + y) * nx + x if real[i] else 0
                            tile.values[0][i] = z * step_zyx[0]
                            tile.values[1][i] = y * step_zyx[1]
                            tile.values[2][i] = x * step_zyx[2]
                            tile.nearest[i] = flat[where[i]]
                            i += 1
                for k in range(3, width):
                    for i in range(LANES):
                        tile.values[k][i] = channels[(k - 3) * volume + where[i]]
                _assign(&tile, table, width, near, in_tile)
                for i in range(LANES):
                    if real[i]:
                        flat[where[i]] = tile.nearest[i]
                        target = &sums[tile.nearest[i], 0]
                        for k in range(width):
                            target[k] += tile.values[k][i]
                        target[width] += 1
    free(layer)
