"""Reading a volume at other places. Each function handles a range, so callers can thread it."""

include "trilinear.pxi"

ctypedef fused word:
    unsigned char
    unsigned short
    unsigned int
    unsigned long long


def sample_points(
    const float[:, :, ::1] values, const float[:, ::1] index_xyz, float[::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    cdef Py_ssize_t nz = values.shape[0], ny = values.shape[1], nx = values.shape[2], i
    with nogil:
        for i in range(start, stop):
            out[i] = trilinear(
                &values[0, 0, 0], nx, ny, nz, index_xyz[i, 0], index_xyz[i, 1], index_xyz[i, 2]
            )


def resample_linear(
    const float[:, :, ::1] values, const double[:, ::1] to_source, float[:, :, ::1] out,
    bint clamp, Py_ssize_t start, Py_ssize_t stop,
):
    """Without `clamp`, voxels of `out` that lie outside the source are left as they are."""
    cdef Py_ssize_t nz = values.shape[0], ny = values.shape[1], nx = values.shape[2], i, j, k
    cdef double x, y, z
    with nogil:
        for k in range(start, stop):
            for j in range(out.shape[1]):
                for i in range(out.shape[2]):
                    x = _along(&to_source[0, 0], i, j, k)
                    y = _along(&to_source[1, 0], i, j, k)
                    z = _along(&to_source[2, 0], i, j, k)
                    if clamp or _within(x, nx) and _within(y, ny) and _within(z, nz):
                        out[k, j, i] = trilinear(&values[0, 0, 0], nx, ny, nz, x, y, z)


def resample_nearest(
    const word[:, :, :] values, const double[:, ::1] to_source, word[:, :, ::1] out,
    Py_ssize_t start, Py_ssize_t stop,
):
    """Ties round down, as in `grid.nearest_index`."""
    cdef Py_ssize_t nz = values.shape[0], ny = values.shape[1], nx = values.shape[2], i, j, k
    cdef double x, y, z
    with nogil:
        for k in range(start, stop):
            for j in range(out.shape[1]):
                for i in range(out.shape[2]):
                    x = _along(&to_source[0, 0], i, j, k) + 0.499
                    y = _along(&to_source[1, 0], i, j, k) + 0.499
                    z = _along(&to_source[2, 0], i, j, k) + 0.499
                    if 0 <= x < nx and 0 <= y < ny and 0 <= z < nz:
                        out[k, j, i] = values[<Py_ssize_t> z, <Py_ssize_t> y, <Py_ssize_t> x]


cdef inline double _along(const double* row, double i, double j, double k) noexcept nogil:
    return row[0] * i + (row[1] * j + row[2] * k + row[3])


cdef inline bint _within(double index, Py_ssize_t size) noexcept nogil:
    return -0.5 <= index <= size - 0.5
