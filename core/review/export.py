"""Writing the approved versions out: a folder for each patient, and a manifest of them all."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.imaging.structure import State
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours import write_contours
from pelvica.core.progress import SILENT, Progress
from pelvica.core.reports.tables import Row, write_csv
from pelvica.core.review.database import insert, now
from pelvica.core.review.packing import Packed, unpack_all
from pelvica.core.review.versions import Version, head, latest, structures_of
from pelvica.core.review.workspace import StoredCase, Workspace

MANIFEST_NAME = "manifest.csv"

_HEADINGS = (
    *("Patient", "Visit", "Series", "Structure", "State", "Model", "Approved by", "Approved at"),
    *("Still approved", "Version", "File", "File SHA-256", "Image fingerprint", "Simulated"),
)
_RESERVED_NAMES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|manifest)(\..*)?", re.IGNORECASE)

Files = dict[str, list[str]]  # by series id: the path within the export, and its SHA-256


@dataclass(frozen=True)
class Exported:
    written: int
    up_to_date: int
    notes: tuple[str, ...]  # cases that could not be written, and what a format could not hold


def export_approved(
    workspace: Workspace, folder: Path, suffix: str, progress: Progress = SILENT
) -> Exported:
    """Into an empty folder or an earlier export, where only what has changed is written again."""
    export = _Export(workspace, Path(folder).resolve(), suffix)
    export.require_own_folder()
    try:
        outcomes = Counter(map(export.add, progress.each(export.cases, "Exporting")))
    finally:
        if rows := list(export.manifest_rows()):
            write_csv(export.folder / MANIFEST_NAME, [_HEADINGS, *rows])
    if not rows and not export.notes:
        raise InputError("No case is approved yet. Approve some, then export them.")
    return Exported(outcomes["written"], outcomes["up to date"], tuple(dict.fromkeys(export.notes)))


class _Export:
    def __init__(self, workspace: Workspace, folder: Path, suffix: str) -> None:
        self._database, self.folder, self._suffix = workspace.database, folder, suffix
        self.cases = workspace.cases()
        self.notes: list[str] = []
        patients = {case.patient for case in self.cases}
        self._spellings = Counter(patient.casefold() for patient in patients)

    def require_own_folder(self) -> None:
        is_ours = self._database.rows("SELECT 1 FROM exports WHERE folder = ?", str(self.folder))
        if not is_ours and any(self.folder.glob("[!.]*")):
            raise InputError(
                f"{self.folder}: is not empty. Choose an empty folder, or an earlier export's."
            )

    def add(self, case: StoredCase) -> str:
        with self._database.reading() as sql:
            version = head(sql, case.id)
            if not (version and version.approval):
                return "not approved"
            structures = _answers(structures_of(sql, version))
        old_version, old_files = self._earlier(case)
        paths = {each.series_id: self._path(case, each.series_id) for each in structures}
        if old_version == version and self._holds(old_files, paths):
            return "up to date"
        try:
            files = self._write(case, version, structures, paths)
        except InputError as error:
            self.notes.append(f"{case.title} was not exported: {error}")
            return "failed"
        record = {"case_id": case.id, "folder": str(self.folder), "version": version.id}
        with self._database.writing() as sql:
            insert(
                sql, "exports", record | {"created": now(), "files": json.dumps(files)}, "REPLACE"
            )
        for path, digest in old_files.values():
            if path not in paths.values() and _digest(self.folder / path) == digest:
                (self.folder / path).unlink()
        return "written"

    def manifest_rows(self) -> Iterator[Row]:
        for case in self.cases:
            version, files = self._earlier(case)
            if version is None:
                continue
            with self._database.reading() as sql:
                is_current = head(sql, case.id) == version
                structures = _answers(structures_of(sql, version))
            for each in structures:
                link = case.links[each.series_id]
                yield (
                    *(case.patient, case.visit, link.id, each.name, each.state),
                    *(each.origin.algorithm, version.author, version.created),
                    *("yes" if is_current else "no", version.id, *files[link.id]),
                    *(link.fingerprint, "yes" if link.simulated else "no"),
                )

    def _write(
        self,
        case: StoredCase,
        version: Version,
        structures: Sequence[Packed],
        paths: dict[str, str],
    ) -> Files:
        """All of a case's files or none, so that two versions are never mixed."""
        for link in (case.links[series_id] for series_id in paths):
            if problem := link.problem():
                raise link.refusal(problem)
        with atomic_output((self.folder / next(iter(paths.values()))).parent) as draft:
            draft.mkdir()
            for series_id, path in paths.items():
                own = unpack_all((s for s in structures if s.series_id == series_id), case.grids)
                info = case.entry(series_id).info
                self.notes += write_contours(own, info, draft / Path(path).name, version.approval)
        return {series_id: [path, _digest(self.folder / path)] for series_id, path in paths.items()}

    def _earlier(self, case: StoredCase) -> tuple[Version | None, Files]:
        query = "SELECT version, files FROM exports WHERE case_id = ? AND folder = ?"
        with self._database.reading() as sql:
            row = sql.execute(query, [case.id, str(self.folder)]).fetchone()
            return (latest(sql, "id = ?", row[0]), json.loads(row[1])) if row else (None, {})

    def _holds(self, files: Files, paths: dict[str, str]) -> bool:
        return files == {key: [path, _digest(self.folder / path)] for key, path in paths.items()}

    def _path(self, case: StoredCase, series_id: str) -> str:
        """The case's number keeps two visits apart, however alike their names."""
        patient = _file_name(case.patient, self._spellings[case.patient.casefold()] > 1)
        visit = f"{_plain(case.visit) or 'visit'}_case{case.id}"
        return f"{patient}/{visit}_series{_file_name(series_id, False)}{self._suffix}"


def _answers(structures: Sequence[Packed]) -> list[Packed]:
    return [each for each in structures if each.state is not State.UNLABELLED]


def _file_name(text: str, has_twin: bool) -> str:
    """Valid on every system, and different for different texts."""
    if _plain(text) == text and not has_twin and not _RESERVED_NAMES.fullmatch(text):
        return text
    return f"{_plain(text).replace('.', '_')}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _plain(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text)[:60].strip("._-")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
