"""Searching profiles along vertex normals for the place where the surface should be."""

from libc.math cimport fabs, sqrt


def best_correlation(
    const float[:, ::1] found, const float[:, :, ::1] known, int[::1] place, float[::1] gamma,
):
    """Equation 2: the window of each profile that best matches one of the vertex's known ones.

    The known profiles have zero mean and unit length. With no positive match, the middle wins.
    """
    cdef Py_ssize_t length = known.shape[2], places = found.shape[1] - length + 1
    cdef Py_ssize_t vertex, start, case, k
    cdef const float* window
    cdef float mean, energy, product
    with nogil:
        for vertex in range(found.shape[0]):
            place[vertex], gamma[vertex] = places // 2, 0
            for start in range(places):
                window = &found[vertex, start]
                mean, energy = 0, 1e-3
                for k in range(length):
                    mean += window[k] / length
                for k in range(length):
                    energy += (window[k] - mean) * (window[k] - mean)
                energy = sqrt(energy)
                for case in range(known.shape[1]):
                    product = 0
                    for k in range(length):
                        product += (window[k] - mean) * known[vertex, case, k]
                    if product > gamma[vertex] * energy:
                        place[vertex], gamma[vertex] = start, product / energy


def nearest_exit(const float[:, ::1] odds, float[::1] place, float[::1] trust):
    """Where log-odds of being inside fall through zero, nearest the middle of each profile.

    A profile with no such place points to the end beyond which it must lie. That is trusted
    little, and hardly at all where the odds are even.
    """
    cdef Py_ssize_t length = odds.shape[1], vertex, k
    cdef float middle = (length - 1) / 2.0, before, after, crossing
    with nogil:
        for vertex in range(odds.shape[0]):
            place[vertex] = length - 1 if odds[vertex, length // 2] > 0 else 0
            trust[vertex] = 0.006 * odds[vertex, length // 2] * odds[vertex, length // 2]
            for k in range(length - 1):
                before, after = odds[vertex, k], odds[vertex, k + 1]
                if before > 0 >= after:
                    crossing = k + before / (before - after)
                    if fabs(crossing - middle) < fabs(place[vertex] - middle):
                        place[vertex], trust[vertex] = crossing, 1
