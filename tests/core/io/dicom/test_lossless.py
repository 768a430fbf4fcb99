"""Lossless JPEG, against streams that GDCM encodes and one worked by hand."""

import numpy as np
import pytest

from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.io.dicom.lossless import decode
from pelvica.core.io.study import load_series
from tests.core.io.scanner import compress_as_jpeg, write_classic, write_enhanced

GRID = Grid((37, 29, 3))


@pytest.mark.parametrize(
    ("low", "high", "bits"),
    [(0, 2**16, 16), (0, 2**12, 12), (-(2**15), 2**15, 16), (-2048, 2048, 12), (7, 8, 16)],
)
def test_what_gdcm_encodes_is_decoded_exactly(tmp_path, low, high, bits):
    dtype = np.int16 if low < 0 else np.uint16
    pixels = np.random.default_rng(0).integers(low, high, (1, *GRID.shape_zyx)).astype(dtype)
    pixels[0, 0, 0, :3] = low, (low + high) // 2, high - 1
    path = write_enhanced(tmp_path, pixels, grid=GRID, BitsStored=bits, HighBit=bits - 1)
    compress_as_jpeg(path)
    assert np.array_equal(load_series(path).pixels, pixels)


def by_hand(predictor, scan, restart=b""):
    """2 × 2 at 8 bits. The codes 00, 01 and 10 stand for differences of 0, 1 and 2 bits."""
    frame = b"\xff\xc3\x00\x0b\x08\x00\x02\x00\x02\x01\x01\x11\x00"
    table = b"\xff\xc4\x00\x16\x00" + bytes([0, 3] + [0] * 14) + b"\x00\x01\x02"
    header = b"\xff\xda\x00\x08\x01\x01\x00" + bytes([predictor, 0, 0])
    return b"\xff\xd8" + frame + table + restart + header + scan + b"\xff\xd9"


@pytest.mark.parametrize(
    ("predictor", "last"), list(enumerate([125, 131, 128, 128, 126, 129, 128], 1))
)
def test_each_predictor(predictor, last):
    scan = bytes([0b00_1011_10, 0b00_00_1111])  # differences of 0, +3, -3 and 0
    assert decode(by_hand(predictor, scan), (2, 2)).tolist() == [[128, 131], [125, last]]


def test_a_restart_begins_the_prediction_afresh():
    stream = by_hand(
        1, bytes([0b1011_00_11, 0xFF, 0xD0, 0b010_011_11]), b"\xff\xdd\x00\x04\x00\x02"
    )
    assert decode(stream, (2, 2)).tolist() == [[131, 131], [127, 128]]


def test_a_stream_that_has_lost_bytes_is_refused(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 999, (1, 1, 29, 37)).astype(np.uint16)
    (path,) = write_classic(tmp_path, pixels, grid=GRID).values()
    compress_as_jpeg(path)
    content = bytearray(path.read_bytes())
    content[-300:-200] = bytes(100)
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_series(path)
