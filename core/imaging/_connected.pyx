"""Connected regions, by joining runs of voxels in a forest of labels."""


cdef inline int _root(int* parent, int label) noexcept nogil:
    while parent[label] != label:
        parent[label] = parent[parent[label]]
        label = parent[label]
    return label


cdef void _join(int* parent, int run, const int* beside, Py_ssize_t length) noexcept nogil:
    """Join a run to each that it touches in one neighbouring row. The lower label is the root."""
    cdef Py_ssize_t x
    cdef int last = 0, ours, theirs
    for x in range(length):
        if beside[x] and beside[x] != last:
            last = beside[x]
            ours, theirs = _root(parent, run), _root(parent, last)
            parent[max(ours, theirs)] = min(ours, theirs)


def number_regions(const unsigned char[:, :, ::1] mask, int[:, :, ::1] labels, int[::1] forest):
    """`labels` starts as zeros, and `forest` has room for every run. Returns the count."""
    cdef Py_ssize_t nz = mask.shape[0], ny = mask.shape[1], nx = mask.shape[2], z, y, x, first
    cdef int runs = 0, count = 0, run
    cdef int* parent = &forest[0]
    with nogil:
        for z in range(nz):
            for y in range(ny):
                x = 0
                while x < nx:
                    if not mask[z, y, x]:
                        x += 1
                        continue
                    runs += 1
                    parent[runs], first = runs, x
                    while x < nx and mask[z, y, x]:
                        labels[z, y, x] = runs
                        x += 1
                    if y:
                        _join(parent, runs, &labels[z, y - 1, first], x - first)
                    if z:
                        _join(parent, runs, &labels[z - 1, y, first], x - first)
        # A parent precedes its children, so it already holds its region's number.
        for run in range(1, runs + 1):
            if parent[run] == run:
                count += 1
                parent[run] = count
            else:
                parent[run] = parent[parent[run]]
        for z in range(nz):
            for y in range(ny):
                for x in range(nx):
                    if mask[z, y, x]:
                        labels[z, y, x] = parent[labels[z, y, x]]
    return count
