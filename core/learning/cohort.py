"""Labelled cases that are loaded one at a time, whether from a dataset or a workspace."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from pelvica.core.errors import InputError
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import State
from pelvica.core.io.dataset import Dataset
from pelvica.core.progress import Progress


@dataclass(frozen=True, eq=False)
class Record:
    """What is known of one labelled series before it is loaded."""

    id: str = field(repr=False)
    patient: str = field(repr=False)  # equal for one patient's visits
    load: Callable[[], Case] = field(repr=False)  # that series alone, with its reference structures
    role: Role = Role.OTHER
    labels: Mapping[str, int] = field(default_factory=dict)
    description: str = ""
    keywords: str = field(default="", repr=False)  # searched to choose a subset
    left_out: str = ""  # why it cannot be learnt from
    fingerprint: str = ""  # empty if not yet known

    def with_only(self, names: Iterable[str]) -> Record:
        """With those of the structures that it has, in that order."""
        labels = {name: self.labels[name] for name in names if name in self.labels}

        def load() -> Case:
            case = self.load()
            return replace(case, structures=tuple(s for s in case.structures if s.name in labels))

        return replace(self, labels=labels, load=load)


@dataclass(frozen=True, eq=False)
class Cohort:
    records: tuple[Record, ...]

    @classmethod
    def of(cls, cases: Cohort | Sequence[Case]) -> Cohort:
        """A dataset stays unloaded. Of a case's several series, the most labelled one counts."""
        if isinstance(cases, Cohort):
            return cases
        if isinstance(cases, Dataset):
            return cls(
                tuple(
                    Record(id, patient, partial(cases.__getitem__, index), labels=cases.labels)
                    for index, (id, patient) in enumerate(
                        zip(cases.ids, cases.patients, strict=True)
                    )
                )
            )
        return cls(tuple(map(_record_of, cases)))

    @property
    def patients(self) -> list[str]:
        return sorted({record.patient for record in self.records})

    @property
    def description(self) -> str:
        count = len(self.patients)
        return f"{len(self.records)} series of {count} patient{'' if count == 1 else 's'}"

    @property
    def labels(self) -> dict[str, int]:
        """Every structure, in the order and with the values of the most fully labelled case."""
        labels: dict[str, int] = {}
        for record in sorted(self.records, key=lambda record: -len(record.labels)):
            for name, value in record.labels.items():
                if name not in labels:
                    taken = set(labels.values())
                    free = set(range(1, len(taken) + 2)) - taken
                    labels[name] = min(free) if value in taken else value
        return labels

    def of_patients(self, patients: Iterable[str]) -> Cohort:
        wanted = set(patients)
        return Cohort(tuple(record for record in self.records if record.patient in wanted))

    def folds(self, count: int) -> list[set[str]]:
        """The patients of each fold; the same for the same patients, in whatever order."""
        patients = self.patients
        if not 2 <= count <= len(patients):
            raise InputError(
                f"Cannot make {count} folds of {len(patients)} patients. "
                "Ask for at least two, and no more than there are patients."
            )
        random.Random(0).shuffle(patients)
        return [set(patients[fold::count]) for fold in range(count)]

    def loaded(self, progress: Progress, verb: str) -> Iterator[tuple[Record, Case, Progress]]:
        """Each case, with the progress of the work on it. The next one is read meanwhile."""
        total = len(self.records)
        if not total:
            raise InputError("There is no labelled case to use. Add or approve some.")
        with ThreadPoolExecutor(1, "pelvica-reader") as reader:
            coming = reader.submit(self.records[0].load)
            for done, record in enumerate(self.records):
                step = steady(progress.part(done / total, (done + 1) / total), f"{verb} cases")
                step(0, "")
                case = coming.result()
                if done + 1 < total:
                    coming = reader.submit(self.records[done + 1].load)
                yield record, case, step


def steady(progress: Progress, message: str) -> Progress:
    """Reports under one message, for a step that is repeated too often to tell in detail."""
    return Progress(lambda fraction, _: progress(fraction, message))


def _record_of(case: Case) -> Record:
    series = max(case.series, key=lambda series: len(case.structures_on(series)))
    structures = case.structures_on(series)
    alone = replace(case, series=(series,), structures=structures)
    labels = {each.name: each.label for each in structures if each.state is not State.UNLABELLED}
    return Record(case.id, case.patient, lambda: alone, series.info.role, labels)
