"""The numbers in a label map: which there are, and which make up a structure."""

from pathlib import Path

import numpy as np

from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.structure import Structure
from pelvica.core.imaging.volume import Volume
from pelvica.core.io.raster.files import read_header, read_values
from pelvica.core.io.raster.header import Header
from pelvica.core.io.refusal import UnreadableError, reading

_LARGEST_VALUE = 2**16 - 1


def read_label_volume(path: Path) -> Volume:
    header = read_header(path)
    with reading(path, "a label map"):
        if header.frames > 1:
            raise UnreadableError(f"has {header.frames} frames", "Save the labels as one 3D map")
        return Volume(header.grid, read_layers(header)[0])


def read_layers(header: Header) -> Array:
    """[layer, z, y, x] of whole numbers."""
    values = read_values(header)
    if (header.scale, header.offset) != (1, 0):
        values = values * header.scale + header.offset
    return _whole_numbers(values)


def _whole_numbers(values: Array) -> Array:
    """Labels as uint8 or uint16, whatever type they were saved in. NaN is background."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "f":
        found = np.nan_to_num(values, nan=0, posinf=-1, neginf=-1)
        values = np.rint(found)
        # Saving through a scale factor leaves labels a little off their whole numbers.
        if np.abs(found - values).max() > 0.02:
            raise UnreadableError(
                "holds fractions, so it is not a label map", "Threshold it, or choose the contours"
            )
    if values.min() < 0 or (largest := values.max()) > _LARGEST_VALUE:
        raise UnreadableError(
            f"holds values outside 0 to {_LARGEST_VALUE:,}, so it is not a label map",
            "Choose the file with the contours",
        )
    return values.astype(np.uint8 if largest < 256 else np.uint16)


def values_in(labels: Array) -> list[int]:
    """The non-zero values present, in order."""
    flat = labels.ravel()
    # A value can first appear only where a run ends, and a label map has few runs.
    run_starts = np.append(flat[1:][flat[1:] != flat[:-1]], flat[0])
    return [value for value in np.flatnonzero(np.bincount(run_starts)).tolist() if value]


def covered_labels(structure: Structure, labels: Array) -> list[int]:
    """A structure's own label, and each other whose voxels lie mostly inside it."""
    inside = labels[structure.mask]
    others = np.bincount(inside[inside != structure.label])
    return [structure.label] + [
        value
        for value in np.flatnonzero(others).tolist()
        if others[value] > 0.9 * np.count_nonzero(labels == value)
    ]
