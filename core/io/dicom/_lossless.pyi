from pelvica.core.imaging.arrays import Array

def decode_rows(
    data: bytes, codes: Array, out: Array, predictor: int, first_prediction: int
) -> int: ...
