"""Least squares over a table of curves, in which only two amplitudes are free."""

from libc.math cimport INFINITY, NAN, isfinite
from libc.stdlib cimport calloc, free

include "kernel.pxi"

cdef enum:
    LANES = 8
    ROW_STRIDE = 8  # of the first, exhaustive search
    COLUMN_STRIDE = 16
    PATIENCE = 5  # rows; a small vp and a slightly earlier bolus make twin valleys

cdef struct Table:
    Py_ssize_t rows, columns, length
    const float* shapes  # [row, column, sample]
    const float* extras  # [row, sample]
    const double* products  # [row, column, (shape · shape, shape · extra, extra · extra)]
    double extra_limit
    float* blend  # room for one curve

cdef struct Match:
    double gain  # by how much the sum of squares falls
    double amplitude
    double extra

cdef struct Peak:
    Match match
    Py_ssize_t row
    double column


def match_curves(
    const float[:, ::1] curves, const float[:, :, ::1] shapes, const float[:, ::1] extras,
    const double[:, :, ::1] products, double extra_limit,
    float[:, ::1] out, Py_ssize_t start, Py_ssize_t stop,
):
    """For each curve y, the best y ≈ a shapes[row, column] + b extras[row] with 0 ≤ a and
    0 ≤ b ≤ extra_limit.

    `out` gets a, b, the row, the column between whole ones, and the residual sum of squares, or
    NaN for a curve that is not finite. The table's samples are padded with zeros to whole vectors.
    """
    cdef Table table = Table(
        shapes.shape[0], shapes.shape[1], shapes.shape[2],
        &shapes[0, 0, 0], &extras[0, 0], &products[0, 0, 0], extra_limit, NULL,
    )
    cdef Py_ssize_t curve, i
    cdef float total
    cdef float* padded = <float*> calloc(2 * table.length, sizeof(float))
    if not padded:
        raise MemoryError
    table.blend = padded + table.length
    with nogil:
        for curve in range(start, stop):
            total = 0
            for i in range(curves.shape[1]):
                padded[i] = curves[curve, i]
                total += padded[i]
            if isfinite(total):
                _search(&table, padded, &out[curve, 0])
            else:
                for i in range(out.shape[1]):
                    out[curve, i] = NAN
    free(padded)


cdef vectorised _search(const Table* table, const float* y, float* out) noexcept nogil:
    """A coarse pass over the whole table, so that no valley is missed, then a walk along rows."""
    cdef Peak best, start, tried
    cdef Py_ssize_t r, c, direction, misses
    cdef float with_extra
    cdef double gain, most = -INFINITY
    best.row, best.column = 0, 0
    for r in range((table.rows + ROW_STRIDE - 1) // ROW_STRIDE):
        with_extra = _dot(y, table.extras + r * ROW_STRIDE * table.length, table.length)
        for c in range((table.columns + COLUMN_STRIDE - 1) // COLUMN_STRIDE):
            gain = _gain(table, y, with_extra, r * ROW_STRIDE, c * COLUMN_STRIDE)
            if gain > most:
                most, best.row, best.column = gain, r * ROW_STRIDE, c * COLUMN_STRIDE
    best = _climb(table, y, best.row, best.column)
    start = best
    for direction in range(-1, 2, 2):
        tried, misses = start, 0
        while misses < PATIENCE and 0 <= tried.row + direction < table.rows:
            tried = _climb(table, y, tried.row + direction, tried.column)
            misses += 1
            if tried.match.gain > best.match.gain:
                best, misses = tried, 0
    _finish(table, y, best, out)


cdef inline Peak _climb(
    const Table* table, const float* y, Py_ssize_t row, double start
) noexcept nogil:
    """The nearest peak of a row, placed between columns by a parabola."""
    cdef Py_ssize_t column = <Py_ssize_t> (start + 0.5)
    cdef float with_extra = _dot(y, table.extras + row * table.length, table.length)
    cdef double before = _gain(table, y, with_extra, row, column - 1)
    cdef double here = _gain(table, y, with_extra, row, column)
    cdef double after = _gain(table, y, with_extra, row, column + 1)
    while after > here:
        column += 1
        before, here, after = here, after, _gain(table, y, with_extra, row, column + 1)
    while before > here:
        column -= 1
        before, here, after = _gain(table, y, with_extra, row, column - 1), before, here
    cdef double bend = 2 * here - before - after
    cdef Peak peak
    peak.row = row
    peak.column = column + ((after - before) / (2 * bend) if 0 < bend < INFINITY else 0)
    peak.match = _between(table, y, with_extra, row, peak.column)
    return peak


cdef inline Match _between(
    const Table* table, const float* y, float with_extra, Py_ssize_t row, double column
) noexcept nogil:
    """Solves for the shape that lies between two columns, and leaves it in `table.blend`."""
    cdef Py_ssize_t low = <Py_ssize_t> column, i
    cdef float share = column - low
    cdef const float* first = table.shapes + (row * table.columns + low) * table.length
    cdef const float* second = first + (low + 1 < table.columns) * table.length
    cdef float* shape = table.blend
    cdef double products[3]
    for i in range(table.length):
        shape[i] = first[i] + share * (second[i] - first[i])
    products[0] = _dot(shape, shape, table.length)
    products[1] = _dot(shape, table.extras + row * table.length, table.length)
    products[2] = table.products[3 * row * table.columns + 2]
    return _solve(products, _dot(y, shape, table.length), with_extra, table.extra_limit)


cdef inline void _finish(const Table* table, const float* y, Peak best, float* out) noexcept nogil:
    """The error is summed afresh: as a difference of large sums, it would lose its digits."""
    cdef const float* extra = table.extras + best.row * table.length
    cdef float* miss = table.blend
    cdef Py_ssize_t i
    _between(table, y, 0, best.row, best.column)
    out[0], out[1], out[2], out[3] = best.match.amplitude, best.match.extra, best.row, best.column
    for i in range(table.length):
        miss[i] = y[i] - out[0] * miss[i] - out[1] * extra[i]
    out[4] = _dot(miss, miss, table.length)


cdef inline double _gain(
    const Table* table, const float* y, float with_extra, Py_ssize_t row, Py_ssize_t column
) noexcept nogil:
    if not 0 <= column < table.columns:
        return -INFINITY
    cdef Py_ssize_t at = row * table.columns + column
    return _solve(
        table.products + 3 * at, _dot(y, table.shapes + at * table.length, table.length),
        with_extra, table.extra_limit,
    ).gain


cdef inline Match _solve(
    const double* products, double with_shape, double with_extra, double extra_limit
) noexcept nogil:
    """Two bounded amplitudes: the best lies on a bound that the free solution crosses, if any."""
    cdef double ss = products[0] + 1e-30, se = products[1], ee = products[2] + 1e-30
    cdef double inverse = 1 / max(ss * ee - se * se, 1e-60)
    cdef double a = max((with_shape * ee - with_extra * se) * inverse, 0.0)
    cdef double b = _bound((with_extra * ss - with_shape * se) * inverse, extra_limit)
    cdef Match first = Match(0, a, _bound((with_extra - a * se) * (1 / ee), extra_limit))
    cdef Match second = Match(0, max((with_shape - b * se) * (1 / ss), 0.0), b)
    a, b = first.amplitude, first.extra
    first.gain = a * (2 * with_shape - a * ss - 2 * b * se) + b * (2 * with_extra - b * ee)
    a, b = second.amplitude, second.extra
    second.gain = a * (2 * with_shape - a * ss - 2 * b * se) + b * (2 * with_extra - b * ee)
    return first if first.gain > second.gain else second


cdef inline double _bound(double value, double limit) noexcept nogil:
    return min(max(value, 0.0), limit)


cdef inline float _dot(const float* first, const float* second, Py_ssize_t length) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t block, lane
    for lane in range(LANES):
        lanes[lane] = 0
    for block in range(length // LANES):
        for lane in range(LANES):
            lanes[lane] += first[LANES * block + lane] * second[LANES * block + lane]
    for lane in range(LANES // 2):
        lanes[lane] += lanes[lane + LANES // 2]
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
