"""Files for raters on other computers: an assignment goes out, and their contours come back.

Neither holds an image, a path, or a patient's name or number. Images are recognised by their
fingerprints, so each computer may keep them anywhere and in any format.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pelvica.core.errors import InputError
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.orientation import Upright
from pelvica.core.io.archive import read_archive, write_archive
from pelvica.core.io.refusal import UnreadableError, reading
from pelvica.core.review.database import Sql, insert
from pelvica.core.review.links import Link
from pelvica.core.review.packing import Packed, grid_from, grid_text
from pelvica.core.review.raters import Assignment, shown_model_version, spelling_of
from pelvica.core.review.versions import (
    Kind,
    Version,
    add_version,
    head,
    history,
    id_of,
    latest,
    make_current,
    structures_of,
)
from pelvica.core.review.workspace import REFERENCE, Seat, Workspace

SUFFIX = ".pelvica-rating"

_FORMAT = 1
_KIND = "a rater's file"


@dataclass
class Merged:
    rater: str
    cases: int = 0
    new_assignments: int = 0
    new_versions: int = 0
    unmatched: int = 0  # cases whose image this workspace does not hold
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        lines = [f"{self.rater}: {self.cases} cases matched, {self.new_versions} new versions."]
        if self.unmatched:
            lines.append(
                f"{self.unmatched} have no image here: import those, then open this file again."
            )
        return " ".join(lines + self.notes)


def write_rater_file(workspace: Workspace, rater: str, path: Path) -> int:
    """All that this rater may see of their cases, and nothing else. Gives the number of cases.

    Written before they start, it is their assignment; afterwards, it is what they return.
    """
    with workspace.database.reading() as sql:
        rows = sql.execute("SELECT * FROM assignments WHERE rater = ?", [rater]).fetchall()
        cases = [_case_record(workspace, sql, Assignment.from_row(row)) for row in rows]
    if not cases:
        raise InputError(f"No case is assigned to {rater}. Assign some first.")
    write_archive(path, {"rating_format": _FORMAT, "rater": rater, "cases": cases}, {})
    return len(cases)


def merge_rater_file(workspace: Workspace, path: Path) -> Merged:
    """Add what is new, after a backup. Nothing is replaced, and a second merge adds nothing."""
    header = read_archive(path).header
    with reading(path, _KIND):
        if header["rating_format"] > _FORMAT:
            raise UnreadableError("is from a newer Pelvica", "Update Pelvica to open it")
        seat, cases = Seat(header["rater"], is_rater=True), header["cases"]
    workspace.database.back_up("merge")
    with workspace.database.writing() as sql, reading(path, _KIND):
        merged = Merged(spelling_of(sql, seat.name))
        for record in cases:
            _merge_case(workspace, sql, record, merged)
    return merged


def _case_record(workspace: Workspace, sql: Sql, assignment: Assignment) -> dict[str, Any]:
    case_id, rater = assignment.case_id, assignment.rater
    own = [each for each in history(sql, case_id, Seat(rater, True)) if each.rater]
    versions = [(each, structures_of(sql, each)) for each in own]
    if model := shown_model_version(sql, assignment):
        shown = [s for s in structures_of(sql, model) if s.series_id == assignment.series_id]
        versions.insert(0, (model, shown))
    # A series' own id may be a file's name, and so a patient's.
    used = dict.fromkeys(
        [assignment.series_id, *(s.series_id for _, some in versions for s in some)]
    )
    alias = {series_id: str(number) for number, series_id in enumerate(used)}
    links = workspace.read_case(sql, case_id).links
    query = "SELECT id, author, created, text FROM comments WHERE case_id = ? AND rater = ?"
    return {
        "series": [[links[each].fingerprint, grid_text(links[each].grid)] for each in used],
        "names": assignment.names,
        "sees_model": assignment.sees_model,
        "head": id_of(head(sql, case_id, rater)),
        "comments": [dict(row) for row in sql.execute(query, [case_id, rater])],
        "versions": [
            {
                "facts": asdict(version),
                "structures": [replace(s, series_id=alias[s.series_id]).to_json() for s in some],
            }
            for version, some in versions
        ],
    }


def _merge_case(workspace: Workspace, sql: Sql, record: dict[str, Any], merged: Merged) -> None:
    holders = [workspace.holder_of(sql, fingerprint) for fingerprint, _ in record["series"]]
    found = list(filter(None, holders))
    if len(found) < len(holders) or len({case_id for case_id, _ in found}) > 1:
        merged.unmatched += 1
        return
    case_id, rater = found[0][0], merged.rater
    places = {
        str(number): (grid_from(grid), link)
        for number, ((_, grid), (_, link)) in enumerate(zip(record["series"], found, strict=True))
    }
    names = tuple(map(str, record["names"]))
    assignment = Assignment(case_id, rater, found[0][1].id, names, bool(record["sees_model"]))
    merged.new_assignments += assignment.add(sql)
    for each in record["versions"]:
        version = _version_from(each["facts"], case_id, rater)
        if not latest(sql, "id = ?", version.id):
            add_version(sql, version, list(_placed(each["structures"], places)))
            merged.new_versions += 1
    for each in record["comments"]:
        comment = {name: str(each[name]) for name in ("id", "author", "created", "text")}
        insert(sql, "comments", comment | {"case_id": case_id, "rater": rater}, "IGNORE")
    merged.cases += 1
    theirs = latest(sql, "id = ? AND case_id = ? AND rater = ?", record["head"], case_id, rater)
    ours = head(sql, case_id, rater)
    if theirs and (ours is None or _descends(sql, theirs, ours)):
        make_current(sql, theirs)
    elif theirs and ours and not _descends(sql, ours, theirs):
        title = workspace.read_case(sql, case_id).title
        merged.notes.append(f"{title} was also rated here; the file's version is in its history.")


def _version_from(facts: dict[str, Any], case_id: int, rater: str) -> Version:
    """A file can add a model's result to the reference's history, but nothing else of it."""
    version = replace(Version(**facts), case_id=case_id, kind=Kind(facts["kind"]))
    datetime.fromisoformat(version.created)
    is_model = version.kind is Kind.AUTOMATIC and version.rater == REFERENCE
    return version if is_model else replace(version, rater=rater)


def _placed(
    records: Sequence[dict[str, Any]], places: dict[str, tuple[Grid, Link]]
) -> Iterable[Packed]:
    for each in map(Packed.from_json, records):
        grid, link = places[each.series_id]
        if Upright.of(grid).grid.size_xyz != Upright.of(link.grid).grid.size_xyz:
            raise ValueError("equal fingerprints mean equal sizes")
        yield each.moved(grid, link.grid, link.id)


def _descends(sql: Sql, version: Version, ancestor: Version) -> bool:
    query = """WITH RECURSIVE line (id) AS (
        VALUES (?) UNION SELECT parent FROM versions JOIN line USING (id)
    ) SELECT 1 FROM line WHERE id = ?"""
    return sql.execute(query, [version.id, ancestor.id]).fetchone() is not None
