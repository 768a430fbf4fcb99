"""Separable filters. Each function handles a range of lines, so callers can thread it."""

from libc.math cimport INFINITY
from libc.stdlib cimport free, malloc

include "kernel.pxi"


cdef vectorised _weighted_sum(
    float* out, const float** rows, const float* taps, Py_ssize_t radius, Py_ssize_t length
) noexcept nogil:
    """out = the symmetric sum of 2 × radius + 1 rows, where taps[0] weighs the middle one."""
    cdef Py_ssize_t i, k
    cdef const float* before = rows[radius]
    cdef const float* after
    cdef float tap = taps[0]
    for i in range(length):
        out[i] = tap * before[i]
    for k in range(1, radius + 1):
        before, after, tap = rows[radius - k], rows[radius + k], taps[k]
        for i in range(length):
            out[i] += tap * (before[i] + after[i])


def convolve_slices(
    const float[:, :, ::1] source, float[:, :, ::1] out,
    const float[::1] taps_z, const float[::1] taps_y, const float[::1] taps_x,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Convolve with three symmetric half-kernels, one slice at a time so that it stays in cache."""
    cdef Py_ssize_t nz = source.shape[0], ny = source.shape[1], nx = source.shape[2]
    cdef Py_ssize_t rz = taps_z.shape[0] - 1, ry = taps_y.shape[0] - 1, rx = taps_x.shape[0] - 1
    cdef Py_ssize_t z, y, k
    cdef float* plane = <float*> malloc((ny * nx + nx + 2 * rx) * sizeof(float))
    cdef const float** rows = <const float**> malloc((2 * max(rz, ry, rx) + 1) * sizeof(float*))
    cdef float* padded = plane + ny * nx
    try:
        if not plane or not rows:
            raise MemoryError
        with nogil:
            for z in range(start, stop):
                for y in range(ny):
                    for k in range(2 * rz + 1):
                        rows[k] = &source[min(max(z + k - rz, 0), nz - 1), y, 0]
                    _weighted_sum(plane + y * nx, rows, &taps_z[0], rz, nx)
                for y in range(ny):
                    for k in range(2 * ry + 1):
                        rows[k] = plane + min(max(y + k - ry, 0), ny - 1) * nx
                    _weighted_sum(padded + rx, rows, &taps_y[0], ry, nx)
                    for k in range(rx):
                        padded[k] = padded[rx]
                        padded[rx + nx + k] = padded[rx + nx - 1]
                    for k in range(2 * rx + 1):
                        rows[k] = padded + k
                    _weighted_sum(&out[z, y, 0], rows, &taps_x[0], rx, nx)
    finally:
        free(plane)
        free(rows)


def spread_squared_distance(float[:, :, :] squared, float step, Py_ssize_t start, Py_ssize_t stop):
    """Along the last axis, the lower envelope of parabolas (Felzenszwalb and Huttenlocher)."""
    cdef Py_ssize_t length = squared.shape[2], i, j, q, top, k
    cdef double crossing = 0, lifted, step2 = step * step
    cdef double* apex = <double*> malloc(3 * length * sizeof(double))
    cdef double* height = apex + length
    cdef double* begins = height + length
    if not apex:
        raise MemoryError
    with nogil:
        for i in range(start, stop):
            for j in range(squared.shape[1]):
                top = -1
                for q in range(length):
                    if squared[i, j, q] == INFINITY:
                        continue
                    lifted = squared[i, j, q] / step2 + q * q
                    while top >= 0:
                        crossing = (lifted - height[top]) / (2 * (q - apex[top]))
                        if crossing > begins[top]:
                            break
                        top -= 1
                    top += 1
                    apex[top], height[top] = q, lifted
                    begins[top] = crossing if top else -INFINITY
                if top < 0:
                    continue
                k = 0
                for q in range(length):
                    while k < top and begins[k + 1] < q:
                        k += 1
                    squared[i, j, q] = max(0.0, step2 * (height[k] + q * (q - 2 * apex[k])))
    free(apex)
