"""How a structure's name, code and origin are spelled in SEG and RTSTRUCT, and read back."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from pydicom import Dataset

from pelvica.core.imaging.anatomy import term_for
from pelvica.core.imaging.structure import Origin, Source, Structure
from pelvica.core.io.contours.contour_set import IMPORTED, distinct_labels, to_record, with_record
from pelvica.core.io.dicom.source import MANUFACTURER, short_text

STARTER_MARK = "starter model, trained on simulated images"
_PRIVATE_GROUP, _PRIVATE_CREATOR, _RECORD = 0x0077, "PELVICA", 0x01


def written_names(structures: Sequence[Structure], max_bytes: int) -> list[str]:
    """TG-263 names where there are any; all short enough, and distinct whatever their case."""
    names: list[str] = []
    for structure in structures:
        term = term_for(structure.name)
        whole = term.planning_name if term else structure.name
        endings = ("" if number == 1 else f"_{number}" for number in count(1))
        choices = ((short_text(whole, max_bytes - len(end)) or "ROI") + end for end in endings)
        taken = {name.casefold() for name in names}
        names.append(next(name for name in choices if name.casefold() not in taken))
    return names


def algorithm_type(origin: Origin) -> str:
    """DICOM's word for it; a corrected automatic contour is semi-automatic."""
    if origin.source is Source.AUTOMATIC and not origin.edited:
        return "AUTOMATIC"
    is_assisted = origin.algorithm or origin.source in (Source.AUTOMATIC, Source.SEMI_AUTOMATIC)
    return "SEMIAUTOMATIC" if is_assisted else "MANUAL"


def algorithm_name(origin: Origin) -> str:
    mark = f" ({STARTER_MARK})" if origin.starter else ""
    return short_text(origin.algorithm or MANUFACTURER, 64 - len(mark)) + mark


def add_record(item: Dataset, structure: Structure, written_name: str) -> None:
    """In a private attribute: the label, full name and state, which DICOM has no place for."""
    block = item.private_block(_PRIVATE_GROUP, _PRIVATE_CREATOR, create=True)
    block.add_new(_RECORD, "UT", to_record(structure, written_name=written_name))


def stated_origin(kind: str, algorithm: str) -> Origin:
    """From the standard attributes, which survive an anonymiser or another program."""
    source = {"AUTOMATIC": Source.AUTOMATIC, "SEMIAUTOMATIC": Source.SEMI_AUTOMATIC}.get(kind)
    name = algorithm.removesuffix(f" ({STARTER_MARK})")
    return Origin(source, name, starter=name != algorithm) if source else IMPORTED


def with_records(
    structures: Sequence[Structure], items: Sequence[Dataset]
) -> tuple[Structure, ...]:
    """Restores what `add_record` kept, for each structure that has not been renamed since."""
    restored, labels = [], []
    for structure, item in zip(structures, items, strict=True):
        text = _record(item)
        record = json.loads(text) if text else {}
        if record.get("written_name") == structure.name:
            restored.append(replace(with_record(structure, text), name=str(record["name"])))
            labels.append(int(record["label"]))
        else:
            restored.append(structure)
            labels.append(structure.label)
    relabelled = zip(restored, distinct_labels(labels), strict=True)
    return tuple(replace(structure, label=label) for structure, label in relabelled)


def _record(item: Dataset) -> str:
    if _PRIVATE_CREATOR not in item.private_creators(_PRIVATE_GROUP):
        return ""
    block = item.private_block(_PRIVATE_GROUP, _PRIVATE_CREATOR)
    value = block[_RECORD].value if _RECORD in block else ""
    return value.decode() if isinstance(value, bytes) else str(value or "")
