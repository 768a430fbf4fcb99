"""Smoothing and filling a closed triangle mesh."""

from libc.math cimport ceil, floor
from libc.string cimport memcpy


def relax(
    double[:, ::1] values, double[:, ::1] scratch, const int[::1] starts,
    const int[::1] neighbours, const double[::1] rates,
):
    """For each rate in turn, move every value that share of the way to its neighbours' mean."""
    cdef Py_ssize_t step, vertex, channel, edge
    cdef double pull, share
    with nogil:
        for step in range(rates.shape[0]):
            for vertex in range(values.shape[0]):
                share = rates[step] / max(1, starts[vertex + 1] - starts[vertex])
                for channel in range(values.shape[1]):
                    pull = 0
                    for edge in range(starts[vertex], starts[vertex + 1]):
                        pull += values[neighbours[edge], channel] - values[vertex, channel]
                    scratch[vertex, channel] = values[vertex, channel] + share * pull
            memcpy(&values[0, 0], &scratch[0, 0], values.shape[0] * values.strides[0])


def add_crossings(
    const double[:, ::1] index_xyz, const int[:, ::1] faces, signed char[:, :, ::1] out
):
    """For each row along x, add 1 at the first voxel past an entry and −1 past an exit."""
    cdef Py_ssize_t nz = out.shape[0], ny = out.shape[1], nx = out.shape[2], face, y, z
    cdef const double* a
    cdef const double* b
    cdef const double* c
    cdef double row_y, row_z, wa, wb, wc, x
    with nogil:
        for face in range(faces.shape[0]):
            a, b, c = (
                &index_xyz[faces[face, 0], 0], &index_xyz[faces[face, 1], 0],
                &index_xyz[faces[face, 2], 0],
            )
            for z in range(_first(min(a[2], b[2], c[2]), nz), _stop(max(a[2], b[2], c[2]), nz)):
                for y in range(_first(min(a[1], b[1], c[1]), ny), _stop(max(a[1], b[1], c[1]), ny)):
                    # Off the lattice by a hair, so that no row passes through an edge or a vertex.
                    row_y, row_z = y + 1.41421e-6, z + 1.73205e-6
                    wa = _area(b, c, row_y, row_z)
                    wb = _area(c, a, row_y, row_z)
                    wc = _area(a, b, row_y, row_z)
                    if (wa > 0 and wb > 0 and wc > 0) or (wa < 0 and wb < 0 and wc < 0):
                        x = (wa * a[0] + wb * b[0] + wc * c[0]) / (wa + wb + wc)
                        if x <= nx - 1:
                            out[z, y, <Py_ssize_t> ceil(x) if x > 0 else 0] += 1 if wa < 0 else -1


def add_up_rows(signed char[:, :, ::1] crossings):
    """Turn crossings into 1 where the winding number is positive, and 0 elsewhere."""
    cdef Py_ssize_t x, y, z
    cdef int winding
    with nogil:
        for z in range(crossings.shape[0]):
            for y in range(crossings.shape[1]):
                winding = 0
                for x in range(crossings.shape[2]):
                    winding += crossings[z, y, x]
                    crossings[z, y, x] = winding > 0


cdef inline double _area(const double* p, const double* q, double y, double z) noexcept nogil:
    return (p[1] - y) * (q[2] - z) - (p[2] - z) * (q[1] - y)


cdef inline Py_ssize_t _first(double low, Py_ssize_t size) noexcept nogil:
    return <Py_ssize_t> floor(min(low, <double> size)) if low > 0 else 0


cdef inline Py_ssize_t _stop(double high, Py_ssize_t size) noexcept nogil:
    return <Py_ssize_t> min(high + 1, <double> size) if high > 0 else 0
