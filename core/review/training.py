"""What a workspace offers for training and evaluation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from pelvica.core.imaging.anatomy import canonical_name
from pelvica.core.imaging.case import Case
from pelvica.core.imaging.series import Role
from pelvica.core.imaging.structure import State
from pelvica.core.learning.cohort import Record
from pelvica.core.review.database import Sql
from pelvica.core.review.packing import Packed, unpack_all
from pelvica.core.review.raters import awaits_adjudication
from pelvica.core.review.versions import Kind, Version, head, latest, structures_of
from pelvica.core.review.workspace import StoredCase, Workspace


def training_records(workspace: Workspace) -> list[Record]:
    """One for each series that has or could have contours.

    Only the current, approved reference version is ever loaded: never a rater's, nor an old one.
    """
    records: list[Record] = []
    for case in workspace.cases():
        with workspace.database.reading() as sql:
            version = head(sql, case.id)
            obstacle = _obstacle(sql, case.id, version)
            structures = [] if obstacle else structures_of(sql, version)
            comments = sql.execute("SELECT text FROM comments WHERE case_id = ?", [case.id])
            keywords = " ".join(text for (text,) in comments)
        records += _records(case, structures, keywords, obstacle)
    seen: Counter[str] = Counter()
    for index, record in enumerate(records):
        seen[record.id] += 1
        if seen[record.id] > 1:
            records[index] = replace(record, id=f"{record.id} ({seen[record.id]})")
    return records


def _obstacle(sql: Sql, case_id: int, version: Version | None) -> str:
    if version and version.kind is Kind.REJECTED:
        return "rejected"
    if awaits_adjudication(sql, case_id):
        return "raters not adjudicated"
    if version and version.approval:
        return ""
    was_approved = latest(sql, "case_id = ? AND kind = 'approved'", case_id)
    return "edited since its approval" if was_approved else "not approved"


def _records(
    case: StoredCase, structures: Sequence[Packed], keywords: str, obstacle: str
) -> Iterator[Record]:
    answers = [
        replace(each, name=canonical_name(each.name))
        for each in structures
        if each.state is not State.UNLABELLED
    ]
    for link in case.links.values():
        own = [each for each in answers if each.series_id == link.id]
        if own or link.role is not Role.OTHER:
            name = case.title if len(case.links) == 1 else f"{case.title} series {link.id}"
            yield Record(
                name,
                case.patient,
                partial(_load, case, name, own, link.id),
                link.role,
                {each.name: each.label for each in own},
                link.description,
                keywords,
                obstacle or (link.problem() if own else "no approved structure on this series"),
                link.fingerprint,
            )


def _load(case: StoredCase, name: str, structures: Sequence[Packed], series_id: str) -> Case:
    series = case.entry(series_id).load()
    return Case(name, case.patient, (series,), tuple(unpack_all(structures, case.grids)))
