"""Label maps in NIfTI, NRRD and MetaImage. Those written here also name their structures."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.labelmap import by_priority, flatten, mask_of
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.contours import itksnap
from pelvica.core.io.contours.contour_set import (
    IMPORTED,
    ContourSet,
    distinct_labels,
    frame_digest,
    to_record,
    with_record,
)
from pelvica.core.io.contours.label_values import covered_labels, read_layers, values_in
from pelvica.core.io.limits import require_memory, require_structures
from pelvica.core.io.raster.files import write_raster
from pelvica.core.io.raster.header import Header, Raster

RECORD_FIELD, FRAME_FIELD = "PelvicaStructure", "PelvicaFrame"


def write_label_map(
    structures: Sequence[Structure], info: SeriesInfo, path: Path
) -> tuple[str, ...]:
    labels = flatten(structures).values if structures else np.zeros(info.grid.shape_zyx, np.uint8)
    fields, losers = frame_field(info), []
    for number, structure in enumerate(structures):
        values = covered_labels(structure, labels)
        fields[f"{RECORD_FIELD}{number}"] = to_record(structure, values=values)
        if not _is_whole(structure, labels, values):
            losers.append(display_name(structure.name))
    write_raster(path, Raster(info.grid, labels[None], fields))
    if not losers:
        return ()
    order = ", ".join(display_name(each.name) for each in by_priority(structures))
    return (
        f"A label map cannot hold the partial overlap of {', '.join(losers)}. "
        f"The order of priority is {order}. A .seg.nrrd or DICOM file keeps overlaps.",
    )


def cut_by_flattening(structures: Sequence[Structure]) -> list[Structure]:
    """Those that would not come back from a label map voxel for voxel."""
    labels = flatten(structures).values
    return [
        each for each in structures if not _is_whole(each, labels, covered_labels(each, labels))
    ]


def has_records(header: Header) -> bool:
    return f"{RECORD_FIELD}0" in header.fields


def frame_field(info: SeriesInfo) -> dict[str, str]:
    digest = frame_digest(info.frame_of_reference_uid)
    return {FRAME_FIELD: digest} if digest else {}


def read_label_map(header: Header, descriptions_path: Path | None) -> ContourSet:
    """Names come from a label description, else the file's own records, else the values."""
    layers = read_layers(header)
    if len(layers) > 1:
        return _read_channels(header, layers)
    descriptions_path = descriptions_path or itksnap.descriptions_beside(header.path)
    described = itksnap.read_descriptions(descriptions_path) if descriptions_path else {}
    texts = [text for key, text in header.fields.items() if key.startswith(RECORD_FIELD)]
    records = {int(json.loads(text)["label"]): text for text in texts}
    values = list(dict.fromkeys([*records, *values_in(layers[0])]))
    require_structures(len(values))
    require_memory(len(values) * layers.size)
    names = {value: str(value) for value in values}
    names |= {value: str(json.loads(text)["name"]) for value, text in records.items()}
    names |= {value: described[value][0] for value in values if value in described}
    structures, notes = [], []
    for value, label in zip(values, distinct_labels(values), strict=True):
        region = json.loads(records[value])["values"] if value in records else [value]
        mask = mask_of(layers[0], {int(each) for each in region} & {*values})
        structure = Structure(names[value], label, header.grid, mask, origin=IMPORTED)
        if value in records:
            structure = with_record(structure, records[value])
        if value in described:
            structure = replace(structure, colour=described[value][1])
        if label != value:
            notes.append(f"The value {value} is over 255, and becomes label {label}.")
        structures.append(structure)
    frame = header.fields.get(FRAME_FIELD, "")
    return ContourSet(tuple(structures), header.grid, tuple(notes), not records, frame=frame)


def _is_whole(structure: Structure, labels: Array, values: Sequence[int]) -> bool:
    return np.array_equal(mask_of(labels, values), structure.mask)


def _read_channels(header: Header, layers: Array) -> ContourSet:
    """A 4D file: one structure for each value of each volume, numbered in that order."""
    found = [(layer, value) for layer in layers for value in values_in(layer)]
    require_structures(len(found))
    require_memory(len(found) * layers[0].size)
    structures = tuple(
        Structure(str(label), label, header.grid, layer == value, origin=IMPORTED)
        for label, (layer, value) in enumerate(found, 1)
    )
    note = f"Its {len(layers)} volumes are read as separate structures."
    return ContourSet(structures, header.grid, (note,))
