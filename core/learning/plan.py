"""Which cases train a model, which are kept back to test it, and why the others are left out."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name
from pelvica.core.imaging.model_card import ModelCard
from pelvica.core.imaging.series import Role
from pelvica.core.learning.cohort import Cohort, Record

_RESERVED_SHARE = 0.2
_FEWEST_TO_TRAIN = 5


class Use(StrEnum):
    TRAIN = "trains"
    RESERVE = "reserved"
    LEAVE_OUT = "left out"


@dataclass(frozen=True)
class Selection:
    role: Role | None = None  # None takes any
    words: str = ""  # a subset: the cases whose description or keywords hold all of these
    excluded: frozenset[str] = frozenset()  # patients
    reserved: frozenset[str] = frozenset()  # patients
    extends: ModelCard | None = None
    current: ModelCard | None = None  # of the model that the new one will be measured against
    structures: tuple[str, ...] = ()  # those to learn, in order; by default all


@dataclass(frozen=True, eq=False)
class Placement:
    record: Record
    use: Use
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Plan:
    placements: tuple[Placement, ...]
    subset: str = ""  # the words that chose it

    @classmethod
    def of(cls, records: Sequence[Record], selection: Selection) -> "Plan":
        known = _known(selection.reserved, records, selection)
        if selection.structures:
            records = [record.with_only(selection.structures) for record in records]
        placements = [_place(record, selection, known) for record in records]
        if not selection.extends:
            placements = _without_rare_structures(placements)
        return cls(tuple(placements), selection.words.strip())

    def cohort(self, use: Use) -> Cohort:
        return Cohort(tuple(each.record for each in self.placements if each.use is use))

    @property
    def summary(self) -> str:
        training, reserved, left_out = (self.cohort(use) for use in Use)
        return (
            f"To train on: {training.description}. "
            f"Reserved for testing: {len(reserved.records)}. Left out: {len(left_out.records)}."
        )


def eligible(records: Sequence[Record], selection: Selection) -> Cohort:
    """The chosen cases, whether they would train or test, or are in a model already."""
    chosen = (record for record in records if not _obstacle(record, selection))
    names = selection.structures
    return Cohort(tuple(record.with_only(names) if names else record for record in chosen))


def proposed_reserve(records: Sequence[Record], selection: Selection) -> frozenset[str]:
    """The first fifth of the patients, less any that either model has trained on.

    Their order is fixed, so much the same patients test one model after another.
    """
    patients = eligible(records, selection).patients
    patients.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    known = _known(set(patients), records, selection)
    spare = max(0, len(patients) - (1 if selection.extends else _FEWEST_TO_TRAIN))
    first = patients[: min(spare, max(1, round(_RESERVED_SHARE * len(patients))))]
    unknown = [patient for patient in patients if patient not in known]
    # Where the models have seen them all, another stands in if that leaves one to train on.
    return frozenset(first) - known or frozenset(unknown[:-1][: min(spare, 1)])


def patients_named(names: Iterable[str], records: Sequence[Record]) -> frozenset[str]:
    """A case's name stands for its patient. A slip of the pen must not let a patient through."""
    patients = {record.id: record.patient for record in records}
    patients |= {record.patient: record.patient for record in records}
    try:
        return frozenset(patients[name] for name in names)
    except KeyError as unknown:
        raise InputError(
            f"There is no patient {unknown}. Check the spelling; `train --dry-run` lists them."
        ) from None


def structures_named(text: str) -> tuple[str, ...]:
    """From names parted by commas, in any known spelling."""
    return tuple(canonical_name(name) for name in text.split(",") if name.strip())


def sole_role(records: Sequence[Record], card: ModelCard | None = None) -> Role:
    """The role of the usable series, or of those with the most of a model's structures."""
    usable = [record for record in records if not record.left_out]
    if card:
        shared = [len(record.labels.keys() & card.labels.keys()) for record in usable]
        most = max(shared, default=0)
        usable = [record for record, count in zip(usable, shared, strict=True) if count == most]
    roles = sorted({record.role for record in usable})
    if len(roles) > 1:
        raise InputError(f"The approved series are {' and '.join(roles)}. Choose with --role.")
    if not roles:
        raise InputError("The workspace has no approved case to use. Approve some in the window.")
    return roles[0]


def _known(patients: Collection[str], records: Sequence[Record], selection: Selection) -> set[str]:
    """Those of the patients that either model has trained on, under this ID or another."""
    return {
        record.patient
        for card in filter(None, (selection.extends, selection.current))
        for record in records
        if record.patient in patients
        and (card.has_seen(record.patient) or card.has_seen_image(record.fingerprint))
    }


def _place(record: Record, selection: Selection, known: set[str]) -> Placement:
    if reason := _obstacle(record, selection):
        return Placement(record, Use.LEAVE_OUT, reason)
    if record.patient in selection.reserved:
        if record.patient in known:
            return Placement(record, Use.LEAVE_OUT, "cannot test: a model trained on this patient")
        return Placement(record, Use.RESERVE)
    if base := selection.extends:
        if base.has_seen_image(record.fingerprint):
            return Placement(record, Use.LEAVE_OUT, f"already in {base.name}")
        if unknown := ", ".join(name for name in record.labels if name not in base.labels):
            use = Use.TRAIN if record.labels.keys() & base.labels.keys() else Use.LEAVE_OUT
            return Placement(record, use, f"{base.name} has no {unknown}")
    return Placement(record, Use.TRAIN)


def _without_rare_structures(placements: list[Placement]) -> list[Placement]:
    """Nothing can be learnt from one case, and one stray structure must not stop a training."""
    training = [each for each in placements if each.use is Use.TRAIN]
    counts = Counter(name for each in training for name in each.record.labels)
    rare = {name for name, count in counts.items() if count == 1}

    def trimmed(placement: Placement) -> Placement:
        labels = placement.record.labels
        if placement.use is not Use.TRAIN or not rare & labels.keys():
            return placement
        record = placement.record.with_only(name for name in labels if name not in rare)
        reason = f"no other case has {', '.join(name for name in labels if name in rare)}"
        return Placement(record, Use.TRAIN if record.labels else Use.LEAVE_OUT, reason)

    return [trimmed(each) for each in placements] if len(training) > 1 else placements


def _obstacle(record: Record, selection: Selection) -> str:
    if selection.role not in (None, record.role):
        return f"not a {selection.role}"
    if record.left_out:
        return record.left_out
    if selection.structures and not record.labels.keys() & selection.structures:
        return "has none of the chosen structures"
    about = f"{record.id} {record.description} {record.keywords}"
    if selection.words and not _words(selection.words) <= _words(about):
        return "not in the subset"
    return "excluded" if record.patient in selection.excluded else ""


def _words(text: str) -> set[str]:
    """Whole words, so that "male" does not find "female"."""
    return set(re.findall(r"\w+", text.casefold()))
