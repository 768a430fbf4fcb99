"""Bringing studies into a workspace: a proposal that the user can correct, then the import."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.series import Role, SeriesInfo
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.io.dataset import is_dataset, read_dataset
from pelvica.core.io.study import SeriesEntry, scan
from pelvica.core.progress import SILENT, Progress
from pelvica.core.review.database import Sql, insert
from pelvica.core.review.links import Link
from pelvica.core.review.naming import patient_and_visit
from pelvica.core.review.packing import Packed
from pelvica.core.review.versions import (
    Kind,
    Version,
    add_version,
    head,
    history,
    holds_no_work,
    make_current,
    structures_of,
)
from pelvica.core.review.workspace import Seat, Workspace

_LABEL_MAP = re.compile(r"(?<![a-z])(masks?|labels?|labelmap|seg|segmentation)(?![a-z])", re.I)


@dataclass(frozen=True, eq=False)
class Proposal:
    """One series, and the case that it would join."""

    patient: str = field(repr=False)
    visit: str = field(repr=False)
    link: Link
    load: Callable[[], Case] = field(repr=False)  # that series alone, with any contours
    patient_name: str = field(default="", repr=False)
    wanted: bool = True

    @classmethod
    def of(cls, entry: SeriesEntry, source: Path, structures: Sequence[Structure] = ()) -> Proposal:
        info, link = entry.info, Link.to(entry.info, source)
        patient, visit = patient_and_visit(info, link, source)

        def load() -> Case:
            return Case(info.id, patient, (entry.load(),), tuple(structures))

        wanted = not _is_label_map(info)
        return cls(patient, visit, link, load, info.visit.patient_name, wanted)


@dataclass(frozen=True)
class Found:
    proposals: tuple[Proposal, ...]
    notes: tuple[str, ...] = ()
    has_labels: bool = False


@dataclass
class Admitted:
    case_ids: list[int] = field(default_factory=list)  # of each that holds a wanted series
    uncontoured: list[int] = field(default_factory=list)  # those of them that have no version
    structure_ids: set[str] = field(default_factory=set)  # of the contours that are now kept
    new_series: int = 0
    known_series: int = 0
    notes: list[str] = field(default_factory=list)


def propose(path: Path, progress: Progress = SILENT) -> Found:
    """From the headers of a tree of studies, or of a labelled dataset."""
    path = Path(path).absolute()
    if is_dataset(path):
        return _propose_dataset(path, progress)
    study = scan(path, progress)
    notes = study.notes
    if study.contour_files:
        notes += ("Contour files were found too: open a case and choose File > Import contours.",)
    return Found(tuple(Proposal.of(entry, path) for entry in study.entries), notes)


def admit(
    workspace: Workspace,
    proposals: Sequence[Proposal],
    author: str,
    progress: Progress = SILENT,
    *,
    approve_labels: bool = False,
) -> Admitted:
    """Each case is added whole, and an image only once, so an interrupted import can be repeated.

    Contours become an imported version, or with `approve_labels` an approved one.
    """
    visits = defaultdict(list)
    for each in proposals:
        if each.wanted:
            visits[each.patient.strip(), each.visit.strip()].append(each)
    if any(not patient for patient, _ in visits):
        raise InputError("A series has no patient. Enter one in the table, or untick the series.")
    intake = _Intake(workspace, author, Kind.APPROVED if approve_labels else Kind.IMPORTED)
    for (patient, visit), members in progress.each(list(visits.items()), "Reading images"):
        intake.add_visit(patient, visit, members)
    return intake.outcome


class _Intake:
    def __init__(self, workspace: Workspace, author: str, kind: Kind) -> None:
        self._workspace, self._author, self._kind = workspace, author, kind
        self.outcome = Admitted()

    def add_visit(self, patient: str, visit: str, proposals: Sequence[Proposal]) -> None:
        readings = list(filter(None, map(self._read, proposals)))
        facts = {"patient": patient, "visit": visit, "patient_name": proposals[0].patient_name}
        contours: defaultdict[int, list[Packed]] = defaultdict(list)
        with self._workspace.database.writing() as sql:
            for link, structures in readings:
                known = self._workspace.holder_of(sql, link.fingerprint)
                case_id, kept = known or self._add_series(sql, facts, link)
                self.outcome.known_series += bool(known)
                contours[case_id] += (s.moved(link.grid, kept.grid, kept.id) for s in structures)
            for case_id, structures in contours.items():
                self._add_contours(sql, case_id, structures)
                self.outcome.case_ids.append(case_id)
                self.outcome.structure_ids |= {each.id for each in structures}
                if not head(sql, case_id):
                    self.outcome.uncontoured.append(case_id)

    def _read(self, proposal: Proposal) -> tuple[Link, list[Packed]] | None:
        try:
            case = proposal.load()
        except InputError as error:
            self.outcome.notes.append(f"Skipped {error}")
            return None
        return proposal.link.sealed(case.series[0]), list(map(Packed.of, case.structures))

    def _add_series(self, sql: Sql, facts: dict[str, str], link: Link) -> tuple[int, Link]:
        query = "SELECT id FROM cases WHERE patient = :patient AND visit = :visit"
        if not sql.execute(query, facts).fetchone():
            insert(sql, "cases", facts)
        (case_id,) = sql.execute(query, facts).fetchone()
        taken = self._workspace.read_case(sql, case_id).links
        name = re.sub(r"\.\d+$", "", link.id) or link.id  # told it from other patients' series
        numbered = (f"{name}-{n}" if n > 1 else name for n in count(1))
        link = replace(link, id=next(each for each in numbered if each not in taken))
        self._workspace.write_link(sql, case_id, link)
        self.outcome.new_series += 1
        return case_id, link

    def _add_contours(self, sql: Sql, case_id: int, structures: list[Packed]) -> None:
        if all(each.state is State.UNLABELLED for each in structures):
            return
        for earlier in history(sql, case_id, Seat(self._author)):
            if _content(structures) <= _content(structures_of(sql, earlier)):
                return
        current = head(sql, case_id)
        existing = structures_of(sql, current)
        series_ids = {each.series_id for each in structures}
        others = [each for each in existing if each.series_id not in series_ids]
        is_free = holds_no_work(current) or others == existing
        # Approving a dataset's labels must not approve what else the case holds.
        kind = self._kind if is_free and not others else Kind.IMPORTED
        version = Version(case_id, kind, self._author, note="Came with the images")
        version = add_version(sql, version, others + structures)
        if is_free:
            make_current(sql, version)
        else:
            title = self._workspace.read_case(sql, case_id).title
            self.outcome.notes.append(
                f"{title} keeps its contours; the new ones are in its history."
            )


def _content(structures: Sequence[Packed]) -> set[tuple[object, ...]]:
    return {(each.series_id, each.name, each.state, each.voxels) for each in structures}


def _propose_dataset(folder: Path, progress: Progress) -> Found:
    dataset, proposals, notes = read_dataset(folder), [], []
    for index in progress.each(range(len(dataset)), "Reading headers"):
        files = dataset.files[index]
        try:
            info = dataset.info(index)
        except InputError as error:
            notes.append(f"Skipped {error}")
            continue
        visit = files.id.removeprefix(files.patient).strip("_- ")
        load = partial(dataset.__getitem__, index)
        proposals.append(Proposal(files.patient, visit, Link.to(info), load))
    return Found(tuple(proposals), tuple(notes), has_labels=True)


def _is_label_map(info: SeriesInfo) -> bool:
    is_file = not info.modality and info.role is Role.OTHER
    return is_file and bool(_LABEL_MAP.search(info.description))
