"""Labelled cases in nnU-Net v2's raw layout, or in that of the public HipMRI download."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, overload

import numpy as np

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name, encloses
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.labelmap import split
from pelvica.core.imaging.resample import resample_nearest
from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.imaging.structure import MAX_STRUCTURES, State, Structure
from pelvica.core.io.contours.label_values import read_label_volume, values_in
from pelvica.core.io.contours.placing import fraction_inside
from pelvica.core.io.dataset_export import OUR_KEY, write_dataset
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.raster.entries import file_entry
from pelvica.core.io.raster.files import raster_stem, raster_suffix, read_header
from pelvica.core.io.refusal import UnreadableError, reading
from pelvica.core.io.roles import recognise_role, sounds_t2

__all__ = ["Dataset", "is_dataset", "label_names", "read_dataset", "write_dataset"]

_HIPMRI_LABELS = {"body": 1, "bone": 2, "bladder": 3, "rectum": 4, "prostate": 5}
_HIPMRI_FOLDERS = "semantic_MRs_anon", "semantic_labels_anon"
_VISIT_SUFFIX = re.compile(
    r"(?<=.)(?:[_-]|(?<=\d))(?:week|wk|visit|ses|session|tp|timepoint|fx|fraction|day)[_-]?\d+.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class CaseFiles:
    id: str
    patient: str = field(repr=False)
    image: Path
    labels: Path
    absent: tuple[str, ...] = ()  # structures that the dataset says this case does not have
    contoured: tuple[str, ...] = ()  # and those it says are drawn, even if inner ones fill them


@dataclass(frozen=True, eq=False)
class Dataset(Sequence[Case]):
    """Each case is read when it is asked for, and not kept."""

    files: tuple[CaseFiles, ...]
    labels: dict[str, int]
    regions: dict[str, tuple[int, ...]] = field(default_factory=dict)
    channel: str = ""  # the name of the image channel that is read
    simulated: bool = False

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(each.id for each in self.files)

    @property
    def patients(self) -> tuple[str, ...]:
        """One per case; equal for one patient's visits."""
        return tuple(each.patient for each in self.files)

    def info(self, index: int) -> SeriesInfo:
        """What a case's image is, from its header alone."""
        return self._entry(self.files[index]).info

    def __len__(self) -> int:
        return len(self.files)

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> Dataset: ...
    def __getitem__(self, index: int | slice) -> Case | Dataset:
        if isinstance(index, slice):
            return replace(self, files=self.files[index])
        files = self.files[index]
        series = self._entry(files).load()
        return Case(files.id, files.patient, (series,), self._structures(files, series.info))

    def _entry(self, files: CaseFiles) -> SeriesEntry:
        entry = file_entry(read_header(files.image))
        info = entry.info
        role = recognise_role(self.channel, info.grid, info.frames, info.acquisition)
        simulated = info.simulated or self.simulated
        return entry.with_info(replace(info, id=files.id, role=role, simulated=simulated))

    def _structures(self, files: CaseFiles, info: SeriesInfo) -> tuple[Structure, ...]:
        volume = read_label_volume(files.labels)
        known = set(self.labels.values()).union(*self.regions.values())
        present = set(values_in(volume.values))
        if unknown := sorted(present - known):
            raise InputError(
                f"{files.labels}: holds the value {unknown[0]}, which is no structure's label. "
                "Add it to dataset.json, or remove it; nnU-Net's `ignore` cannot be used."
            )
        if not volume.grid.matches(info.grid):
            if fraction_inside(volume, info.grid) < 0.99:
                raise InputError(
                    f"{files.labels}: its labels lie outside {files.image.name}. "
                    "Check that the two files have the same origin and orientation."
                )
            volume = resample_nearest(volume, info.grid)
        structures = []
        for each in split(volume, self.labels, self.regions):
            state = self._state(each.name, present, files)
            mask = each.mask if state is State.CONTOURED else np.zeros_like(each.mask)
            structures.append(
                replace(each, grid=info.grid, mask=mask, series_id=info.id, state=state)
            )
        return tuple(structures)

    def _state(self, name: str, present: set[int], files: CaseFiles) -> State:
        """Organs alone do not make a body: a structure needs a value that is not an inner one's."""
        values = {self.labels[name], *self.regions.get(name, ())}
        others = {label for other, label in self.labels.items() if other != name}
        if name in files.contoured or present & (values - others):
            return State.CONTOURED
        return State.ABSENT if name in files.absent else State.UNLABELLED


def is_dataset(folder: Path) -> bool:
    return (Path(folder) / "dataset.json").is_file() or _hipmri_root(Path(folder)) is not None


def read_dataset(folder: Path) -> Dataset:
    folder = Path(folder)
    if not folder.exists():
        raise InputError(f"{folder}: not found: no such folder. Check the path.")
    if (folder / "dataset.json").is_file():
        return _read_nnunet(folder)
    if root := _hipmri_root(folder):
        images, labels = (_by_stem(root / name) for name in _HIPMRI_FOLDERS)
        images = {stem.removesuffix("_LFOV"): path for stem, path in images.items()}
        labels = {stem.removesuffix("_SEMANTIC_LFOV"): path for stem, path in labels.items()}
        return Dataset(_paired(root, images, labels, {}), dict(_HIPMRI_LABELS), channel="T2")
    raise InputError(
        f"{folder}: is not a dataset. Choose a folder with dataset.json, imagesTr and labelsTr."
    )


def label_names(path: Path) -> dict[int, str]:
    """What the values of a label map stand for, if it belongs to a dataset that says."""
    if raster_stem(path).endswith("_SEMANTIC_LFOV"):
        return {value: name for name, value in _HIPMRI_LABELS.items()}
    description = path.parent.parent / "dataset.json"
    if not (path.parent.name.startswith("labels") and description.is_file()):
        return {}
    with reading(description, "an nnU-Net v2 dataset description"):
        labels, regions = _labels(json.loads(description.read_text(encoding="utf-8-sig")))

    def is_whole(name: str) -> bool:
        """Importing adds to a value only those that anatomy puts inside it."""
        inner = {value for other, value in labels.items() if encloses(name, other)}
        return set(regions.get(name, ())) <= {labels[name], *inner}

    return {value: name for name, value in labels.items() if is_whole(name)}


def _read_nnunet(folder: Path) -> Dataset:
    path = folder / "dataset.json"
    with reading(path, "an nnU-Net v2 dataset description"):
        try:
            description = json.loads(path.read_text(encoding="utf-8-sig"))
        except json.JSONDecodeError as error:
            cause = f"is not valid JSON at line {error.lineno} ({error.msg})"
            raise UnreadableError(cause, "Correct that line") from error
        labels, regions = _labels(description)
        channels = description.get("channel_names") or {"0": ""}
        channel = next(
            (key for key in channels if sounds_t2(channels[key])), min(channels, key=int)
        )
        ending = f"_{int(channel):04}"
        images = {
            stem.removesuffix(ending): image
            for stem, image in _by_stem(folder / "imagesTr").items()
            if stem.endswith(ending)
        }
        return Dataset(
            _paired(folder, images, _by_stem(folder / "labelsTr"), description.get(OUR_KEY, {})),
            labels,
            regions,
            channel=channels[channel],
            simulated=str(description.get("description")).lower().startswith("simulated"),
        )


def _labels(description: Mapping[str, Any]) -> tuple[dict[str, int], dict[str, tuple[int, ...]]]:
    """Each structure's own value, and all the values that make it up."""
    declared = description.get("labels")
    if not isinstance(declared, dict) or all(name.isdecimal() for name in declared):
        raise UnreadableError(
            "does not map label names to values",
            'Write them as nnU-Net v2 does: "labels": {"background": 0, "prostate": 1}',
        )
    regions: dict[str, tuple[int, ...]] = {}
    for text, given in declared.items():
        words = [str(value).removesuffix(".0").strip() for value in np.ravel(given)]
        if not words or not all(word.isdecimal() for word in words):
            raise UnreadableError(f"gives {text} the value {given}", "Give it a whole number")
        values = tuple(map(int, words))
        if values != (0,) and text != "ignore":
            regions[text if canonical_name(text) in regions else canonical_name(text)] = values
    order = _own_values(regions.values(), description.get("regions_class_order") or ())
    labels = dict(zip(regions, order, strict=True))
    distinct = set(labels.values()) & set(range(1, MAX_STRUCTURES + 1))
    if not labels or len(distinct) < len(labels):
        raise UnreadableError(
            f"must give each structure a label of its own from 1 to {MAX_STRUCTURES}",
            'Correct "labels"',
        )
    return labels, regions


def _own_values(regions: Iterable[tuple[int, ...]], painted: Sequence[int]) -> list[int]:
    """For each region, a value that no smaller one has; if it can be, one that nnU-Net paints.

    `regions_class_order` is not paired with the regions by position, as saving may sort the keys.
    """
    sets = [set(region) for region in regions]
    own = [each.difference(*(inner for inner in sets if inner < each)) or each for each in sets]
    return [min(each.intersection(painted) or each) for each in own]


def _hipmri_root(folder: Path) -> Path | None:
    for depth in ("", "*/", "*/*/"):
        for images in folder.glob(f"{depth}{_HIPMRI_FOLDERS[0]}"):
            if images.with_name(_HIPMRI_FOLDERS[1]).is_dir():
                return images.parent
    return None


def _by_stem(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: not found. A dataset needs imagesTr and labelsTr.")
    files = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return {raster_stem(path): path for path in files if raster_suffix(path)}


def _paired(
    folder: Path, images: Mapping[str, Path], labels: Mapping[str, Path], facts: Mapping[str, Any]
) -> tuple[CaseFiles, ...]:
    for case in sorted(labels.keys() - images.keys()):
        raise InputError(
            f"{labels[case]}: has no image. Add it ({case}_0000), or remove this file."
        )
    for case in sorted(images.keys() - labels.keys()):
        raise InputError(f"{images[case]}: has no label map. Add one, or remove this file.")
    if not labels:
        raise InputError(f"{folder}: holds no labelled cases. Add images and their label maps.")
    return tuple(
        CaseFiles(
            case,
            str(facts.get(case, {}).get("patient") or _VISIT_SUFFIX.sub("", case)),
            images[case],
            labels[case],
            tuple(map(canonical_name, facts.get(case, {}).get("absent", ()))),
            tuple(map(canonical_name, facts.get(case, {}).get("contoured", ()))),
        )
        for case in labels
    )
