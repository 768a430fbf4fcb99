"""Writing cases as an nnU-Net v2 raw dataset that holds no patient identifier."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name, encloses
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.labelmap import flatten
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours.label_values import covered_labels
from pelvica.core.io.images import write_series, write_volume

OUR_KEY = "pelvica_cases"  # in dataset.json: each case's patient, and its structures' states


def write_dataset(cases: Iterable[Case], folder: Path) -> None:
    """One entry for each series that has structures, with cases and patients renumbered."""
    with atomic_output(Path(folder)) as draft:
        writer = _Writer(draft)
        for case in cases:
            for series in case.series:
                if structures := case.structures_on(series):
                    writer.add(case.patient, series, structures)
        if not writer.cases:
            raise InputError(f"{folder}: there are no contoured cases to export.")
        (draft / "dataset.json").write_text(json.dumps(writer.description(), indent=2))


@dataclass
class _Writer:
    folder: Path
    labels: dict[str, int] = field(default_factory=dict)
    nests: dict[tuple[str, str], bool] = field(default_factory=dict)  # by (outer, inner)
    patients: dict[str, str] = field(default_factory=dict)
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)
    channels: set[str] = field(default_factory=set)
    simulated: bool = True

    def add(self, patient: str, series: Series, structures: Sequence[Structure]) -> None:
        pseudonym = self.patients.setdefault(patient, f"patient{len(self.patients) + 1:03}")
        earlier = sum(case["patient"] == pseudonym for case in self.cases.values())
        name = f"{pseudonym}_visit{earlier + 1}"
        structures = [self._relabelled(each) for each in structures]
        labels = flatten(structures)
        write_series(series, self.folder / "imagesTr" / f"{name}_0000.nii.gz")
        write_volume(labels, self.folder / "labelsTr" / f"{name}.nii.gz")
        drawn = [each for each in structures if each.mask.any()]
        for outer in drawn:
            covered = covered_labels(outer, labels.values)
            for inner in drawn:
                pair = outer.name, inner.name
                self.nests[pair] = self.nests.get(pair, True) and inner.label in covered
        self.cases[name] = {
            "patient": pseudonym,
            "contoured": [each.name for each in drawn],
            "absent": [each.name for each in structures if each.state is State.ABSENT],
        }
        self.channels.add("DCE" if series.info.is_dynamic else "T2")
        self.simulated &= series.info.simulated

    def description(self) -> dict[str, Any]:
        regions = {
            outer: sorted(
                label
                for inner, label in self.labels.items()
                if inner == outer or encloses(outer, inner) or self.nests.get((outer, inner))
            )
            for outer in self.labels
        }
        description: dict[str, Any] = {
            "description": "Simulated images." if self.simulated else "Exported from Pelvica.",
            "channel_names": {"0": " or ".join(sorted(self.channels))},
            "labels": {"background": 0, **self.labels},
            "numTraining": len(self.cases),
            "file_ending": ".nii.gz",
        }
        if any(len(values) > 1 for values in regions.values()):
            # nnU-Net paints regions in this order, so an outer one must precede those inside it.
            order = sorted(regions, key=lambda name: -len(regions[name]))
            description["labels"] = {"background": 0, **{name: regions[name] for name in order}}
            description["regions_class_order"] = [self.labels[name] for name in order]
        return {**description, OUR_KEY: self.cases}

    def _relabelled(self, structure: Structure) -> Structure:
        """One value for a name in every case: the first that it came with, if that was free."""
        name = canonical_name(structure.name)
        if name not in self.labels:
            taken = set(self.labels.values())
            free = (label for label in count(1) if label not in taken)
            self.labels[name] = next(free) if structure.label in taken else structure.label
        return replace(structure, name=name, label=self.labels[name])
