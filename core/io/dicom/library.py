"""Calling pydicom and highdicom without their warnings, which may quote a patient's details."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pydicom
from pydicom.errors import BytesLengthException, InvalidDicomError

for _library in ("pydicom", "highdicom"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
    logging.getLogger(_library).propagate = False


@contextmanager
def quietly() -> Iterator[None]:
    """Also turns the libraries' own errors into the ValueError that `reading` expects."""
    # Not `catch_warnings`, whose restoring is unsafe on threads.
    warnings.filterwarnings("ignore", module="pydicom|highdicom")
    try:
        yield
    except (BytesLengthException, InvalidDicomError, RuntimeError, StopIteration) as error:
        raise ValueError(type(error).__name__) from error


def read_data_set(path: Path, *, pixels: bool) -> pydicom.Dataset:
    data_set = pydicom.dcmread(path, stop_before_pixels=not pixels, force=True)
    if "TransferSyntaxUID" not in data_set.file_meta:
        data_set.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    return data_set
