"""The entropy decoding and prediction of lossless JPEG (ITU-T T.81, annex H)."""

from libc.stdint cimport uint8_t, uint16_t, uint64_t


def decode_rows(
    const uint8_t[::1] data,
    const uint16_t[::1] codes,
    uint16_t[:, ::1] out,
    int predictor,
    int first_prediction,
):
    """Decodes one restart interval, and returns the bits that it took, or -1 for a false code.

    `codes` gives, for the next 16 bits, 256 × the code's length + its category (at most 16).
    """
    if codes.shape[0] != 1 << 16:
        raise ValueError("the table must cover all 16-bit values")
    cdef Py_ssize_t row, column, at = 0, size = data.shape[0]
    cdef uint64_t window = 0  # the next `held` bits, from the top
    cdef int held = 0, length = 1, category, difference, prediction
    with nogil:
        for row in range(out.shape[0]):
            for column in range(out.shape[1]):
                if held < 32:
                    while held <= 56:
                        window |= <uint64_t> (data[at] if at < size else 0) << (56 - held)
                        at += 1
                        held += 8
                length, category = codes[window >> 48] >> 8, codes[window >> 48] & 255
                if length == 0:
                    break
                window <<= length
                held -= length
                difference = 32768 if category else 0
                if 0 < category < 16:
                    difference = <int> (window >> (64 - category))
                    if not difference >> (category - 1):
                        difference -= (1 << category) - 1
                    window <<= category
                    held -= category
                if row and column:
                    prediction = predict(
                        predictor, out[row, column - 1], out[row - 1, column], out[row - 1, column - 1]
                    )
                elif column:
                    prediction = out[0, column - 1]
                else:
                    prediction = out[row - 1, 0] if row else first_prediction
                out[row, column] = <uint16_t> (prediction + difference)
            if length == 0:
                break
    return 8 * at - held if length else -1


cdef inline int predict(int predictor, int left, int above, int corner) noexcept nogil:
    """Table H.1."""
    if predictor == 1:
        return left
    if predictor == 2:
        return above
    if predictor == 3:
        return corner
    if predictor == 4:
        return left + above - corner
    if predictor == 5:
        return left + ((above - corner) >> 1)
    if predictor == 6:
        return above + ((left - corner) >> 1)
    return (left + above) >> 1
