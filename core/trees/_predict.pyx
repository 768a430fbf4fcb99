"""Walking trees without branches, several samples abreast so that their loads overlap."""

cdef enum:
    ABREAST = 16


def add_scores(
    const float[:, ::1] rows, const int[::1] roots, const int[::1] classes,
    const int[::1] feature, const float[::1] value, const int[:, ::1] children,
    float[:, ::1] scores, Py_ssize_t start, Py_ssize_t stop,
):
    cdef int at[ABREAST]
    cdef Py_ssize_t first = start, count, tree, lane
    cdef int node, moved
    cdef float found
    with nogil:
        while first < stop:
            count = min(ABREAST, stop - first)
            for tree in range(roots.shape[0]):
                for lane in range(count):
                    at[lane] = roots[tree]
                moved = 1
                while moved:
                    moved = 0
                    for lane in range(count):
                        node = at[lane]
                        found = rows[first + lane, feature[node]]
                        at[lane] = children[node, (found > value[node]) + 2 * (found != found)]
                        moved |= at[lane] ^ node
                for lane in range(count):
                    scores[first + lane, classes[tree]] += value[at[lane]]
            first += count
