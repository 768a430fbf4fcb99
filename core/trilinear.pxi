# Interpolation for any kernel that reads between voxels: `include "trilinear.pxi"`.

cdef inline float trilinear(
    const float* values, Py_ssize_t nx, Py_ssize_t ny, Py_ssize_t nz, float x, float y, float z
) noexcept nogil:
    """The value of a C-ordered [z, y, x] array at a continuous index, clamped to its edge."""
    # Written so that NaN clamps to 0 and can never index outside the array.
    x = min(x, <float> (nx - 1)) if x > 0 else 0
    y = min(y, <float> (ny - 1)) if y > 0 else 0
    z = min(z, <float> (nz - 1)) if z > 0 else 0
    cdef Py_ssize_t i = <Py_ssize_t> x, j = <Py_ssize_t> y, k = <Py_ssize_t> z
    cdef Py_ssize_t dx = i + 1 < nx, dy = nx * (j + 1 < ny), dz = nx * ny * (k + 1 < nz)
    cdef const float* p = values + (k * ny + j) * nx + i
    x, y, z = x - i, y - j, z - k
    cdef float near_top = p[0] + x * (p[dx] - p[0])
    cdef float near_bottom = p[dy] + x * (p[dy + dx] - p[dy])
    p += dz
    cdef float far_top = p[0] + x * (p[dx] - p[0])
    cdef float far_bottom = p[dy] + x * (p[dy + dx] - p[dy])
    near_top += y * (near_bottom - near_top)
    far_top += y * (far_bottom - far_top)
    return near_top + z * (far_top - near_top)
