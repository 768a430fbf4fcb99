"""Single passes over a label image: its connected pieces, their sums, and which of them touch."""


cdef inline int _root(int* parent, int voxel) noexcept nogil:
    while parent[voxel] != voxel:
        parent[voxel] = parent[parent[voxel]]
        voxel = parent[voxel]
    return voxel


cdef inline void _join(int* parent, int a, int b) noexcept nogil:
    a, b = _root(parent, a), _root(parent, b)
    parent[max(a, b)] = min(a, b)


def split_into_pieces(const int[:, :, ::1] labels, int[:, :, ::1] pieces):
    """Number the face-connected pieces of equal label in raster order, and return their count."""
    cdef int nz = labels.shape[0], ny = labels.shape[1], nx = labels.shape[2], plane = ny * nx
    cdef const int* label = &labels[0, 0, 0]
    cdef int* parent = &pieces[0, 0, 0]
    cdef int z, y, x, i = 0, count = 0
    cdef bint continues
    with nogil:
        for z in range(nz):
            for y in range(ny):
                for x in range(nx):
                    continues = x > 0 and label[i - 1] == label[i]
                    parent[i] = parent[i - 1] if continues else i
                    # Two runs that lie side by side need joining only where they first meet.
                    if y and label[i - nx] == label[i]:
                        if not (continues and label[i - nx - 1] == label[i]):
                            _join(parent, i, i - nx)
                    if z and label[i - plane] == label[i]:
                        if not (continues and label[i - plane - 1] == label[i]):
                            _join(parent, i, i - plane)
                    i += 1
        # A parent always comes first, so it already holds its piece's number.
        for i in range(nz * plane):
            if parent[i] == i:
                parent[i] = count
                count += 1
            else:
                parent[i] = parent[parent[i]]
    return count


def add_by_label(const int[::1] labels, const float[::1] values, double[::1] sums):
    cdef Py_ssize_t i
    with nogil:
        for i in range(labels.shape[0]):
            sums[labels[i]] += values[i]


def offer_owners(
    const int[:, :, ::1] pieces, const int[::1] owner, const float[:, ::1] means,
    int[::1] offer, float[::1] cost,
):
    """Offer each piece without an owner (-1) the most alike owner among the pieces it touches."""
    cdef Py_ssize_t nz = pieces.shape[0], ny = pieces.shape[1], nx = pieces.shape[2]
    cdef const int* piece = &pieces[0, 0, 0]
    cdef Py_ssize_t z, y, x, side, k, i = -1
    cdef int[6] beside
    cdef int orphan, other
    cdef float distance
    with nogil:
        for z in range(nz):
            for y in range(ny):
                for x in range(nx):
                    i += 1
                    orphan = piece[i]
                    if owner[orphan] >= 0:
                        continue
                    beside[0], beside[1] = piece[i - (x > 0)], piece[i + (x + 1 < nx)]
                    beside[2], beside[3] = piece[i - nx * (y > 0)], piece[i + nx * (y + 1 < ny)]
                    beside[4] = piece[i - nx * ny * (z > 0)]
                    beside[5] = piece[i + nx * ny * (z + 1 < nz)]
                    for side in range(6):
                        other = owner[beside[side]]
                        if other < 0 or other == offer[orphan]:
                            continue
                        distance = 0
                        for k in range(means.shape[1]):
                            distance += (means[orphan, k] - means[other, k]) ** 2
                        if offer[orphan] < 0 or distance < cost[orphan]:
                            offer[orphan], cost[orphan] = other, distance


cdef inline void _note(int* row, Py_ssize_t width, int other) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(width):
        if row[k] == other:
            return
        if row[k] < 0:
            row[k] = other
            return


def list_neighbours(const int[:, :, ::1] labels, int[:, ::1] neighbours):
    """Fill each label's row, which starts as -1, with the labels that share a face with it."""
    cdef Py_ssize_t nz = labels.shape[0], ny = labels.shape[1], nx = labels.shape[2]
    cdef Py_ssize_t width = neighbours.shape[1], z, y, x, axis, i = 0
    cdef const int* label = &labels[0, 0, 0]
    cdef int[3] before
    cdef int[3] noted
    cdef int here, previous = -1
    with nogil:
        for z in range(nz):
            for y in range(ny):
                for x in range(nx):
                    here = label[i]
                    before[0], before[1] = label[i - (x > 0)], label[i - nx * (y > 0)]
                    before[2] = label[i - nx * ny * (z > 0)]
                    for axis in range(3):
                        if before[axis] != here and (here != previous or before[axis] != noted[axis]):
                            _note(&neighbours[here, 0], width, before[axis])
                            _note(&neighbours[before[axis], 0], width, here)
                        noted[axis] = before[axis]
                    previous = here
                    i += 1


def widen_bounds(const int[:, :, ::1] labels, int[:, :, ::1] bounds):
    """Widen each label's [(start, stop), (z, y, x)] to hold its voxels."""
    cdef int z, y, x
    cdef int* own
    with nogil:
        for z in range(labels.shape[0]):
            for y in range(labels.shape[1]):
                for x in range(labels.shape[2]):
                    own = &bounds[labels[z, y, x], 0, 0]
                    own[0], own[1], own[2] = min(own[0], z), min(own[1], y), min(own[2], x)
                    own[3], own[4] = z + 1, max(own[4], y + 1)
                    own[5] = max(own[5], x + 1)


def join_neighbours(const int[:, ::1] neighbours, const unsigned char[::1] chosen, int[::1] group):
    """Give chosen labels that touch, directly or through others, the least one's number."""
    cdef int label, k, other
    with nogil:
        for label in range(neighbours.shape[0]):
            for k in range(neighbours.shape[1] * chosen[label]):
                other = neighbours[label, k]
                if other >= 0 and chosen[other]:
                    _join(&group[0], label, other)
        for label in range(neighbours.shape[0]):
            group[label] = group[group[label]]
