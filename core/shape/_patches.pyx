"""Reading the same pattern of offsets around many points."""

from libc.math cimport sqrt
from libc.string cimport memcpy

include "kernel.pxi"

cdef enum:
    CHUNK = 128


cdef vectorised _read(
    const unsigned char* image, int nx, int ny, int nz, const float* centre, const float* frame,
    const float* u, const float* v, const float* w, int count, float* out,
) noexcept nogil:
    """Arithmetic and loads are in separate loops, so that the arithmetic is vectorised."""
    cdef int at[CHUNK]
    cdef int pairs[4][CHUNK]
    cdef float fx[CHUNK]
    cdef float fy[CHUNK]
    cdef float fz[CHUNK]
    cdef float seen[CHUNK]
    cdef float greys[CHUNK]
    cdef float near, far
    cdef int n, plane = nx * ny, whole = (count + 7) // 8 * 8
    cdef const unsigned char* p
    for n in range(whole):
        at[n], seen[n] = 0, 1
    _along_axis(centre[0], frame, u, v, w, nx - 2, 1, whole, at, fx, seen)
    _along_axis(centre[1], frame + 3, u, v, w, ny - 2, nx, whole, at, fy, seen)
    _along_axis(centre[2], frame + 6, u, v, w, nz - 2, plane, whole, at, fz, seen)
    for n in range(whole):
        p = image + at[n]
        pairs[0][n], pairs[1][n] = _pair(p), _pair(p + nx)
        pairs[2][n], pairs[3][n] = _pair(p + plane), _pair(p + plane + nx)
    for n in range(whole):
        near = _bilinear(pairs[0][n], pairs[1][n], fx[n], fy[n])
        far = _bilinear(pairs[2][n], pairs[3][n], fx[n], fy[n])
        greys[n] = seen[n] * (near + fz[n] * (far - near) - <float> 128) * <float> (1 / 32.0)
    memcpy(out, greys, count * sizeof(float))


cdef vectorised _along_axis(
    float centre, const float* row, const float* u, const float* v, const float* w, float last,
    int stride, int count, int* at, float* fraction, float* seen,
) noexcept nogil:
    cdef float per_u = row[0], per_v = row[1], per_w = row[2], zero = 0, one = 1, index, clamped
    cdef int n
    for n in range(count):
        index = centre + per_u * u[n] + per_v * v[n] + per_w * w[n]
        # Written so that NaN clamps to 0 and can never index outside the array.
        clamped = index if index > zero else zero
        fraction[n] = clamped if clamped < last else last
        index -= fraction[n]
        seen[n] *= one if index * index < one else zero
    for n in range(count):
        at[n] += stride * <int> fraction[n]
        fraction[n] -= <int> fraction[n]


cdef inline int _pair(const unsigned char* p) noexcept nogil:
    return p[0] | p[1] << 8


cdef inline float _bilinear(int top, int bottom, float x, float y) noexcept nogil:
    cdef float a = top & 255, b = top >> 8, c = bottom & 255, d = bottom >> 8
    a += x * (b - a)
    return a + y * (c + x * (d - c) - a)


def read_patches(
    const unsigned char[:, :, ::1] padded, const float[:, ::1] centres_xyz,
    const float[:, :, ::1] frames, const float[:, ::1] offsets, float[:, :] out,
):
    """out[i, n] = (image(centres[i] + frames[i] @ offsets[:, n]) − 128) / 32, or 0 beyond its edge.

    The image has one spare voxel at the end of each axis. A single frame serves every centre.
    """
    cdef Py_ssize_t i, n, axis, count, first = 0
    cdef bint shared = frames.shape[0] == 1
    cdef float uvw[3][CHUNK]  # padded, so that `_read` works on whole vectors
    with nogil:
        while first < offsets.shape[1]:
            count = min(CHUNK, offsets.shape[1] - first)
            for axis in range(3):
                for n in range(CHUNK):
                    uvw[axis][n] = offsets[axis, first + min(n, count - 1)]
            for i in range(centres_xyz.shape[0]):
                _read(
                    &padded[0, 0, 0], padded.shape[2], padded.shape[1], padded.shape[0],
                    &centres_xyz[i, 0], &frames[0 if shared else i, 0, 0],
                    uvw[0], uvw[1], uvw[2], count, &out[i, first],
                )
            first += count


cdef vectorised _standardise(float* row, int length, int nearby) noexcept nogil:
    cdef float sums[8]
    cdef float squares[8]
    cdef float mean = 0, power = 0, gain
    cdef int block, lane, n
    for lane in range(8):
        sums[lane] = squares[lane] = 0
    for block in range(nearby // 8):
        for lane in range(8):
            sums[lane] += row[8 * block + lane]
            squares[lane] += row[8 * block + lane] * row[8 * block + lane]
    for lane in range(8):
        mean += sums[lane] / (nearby // 8 * 8)
        power += squares[lane] / (nearby // 8 * 8)
    gain = 1 / sqrt(power - mean * mean + 0.05)
    for n in range(length):
        row[n] = (row[n] - mean) * gain


def standardise(float[:, :] rows, int nearby):
    """Scale each row so that its first `nearby` values have mean 0 and, unless flat, variance 1."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(rows.shape[0]):
            _standardise(&rows[i, 0], rows.shape[1], nearby)
