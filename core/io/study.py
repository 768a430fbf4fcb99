"""Finding the series in a folder, a zip or a file, from their headers alone."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.io.contours.files import names_structures
from pelvica.core.io.dicom.entries import Refusal, assemble
from pelvica.core.io.entry import SeriesEntry
from pelvica.core.io.raster.entries import file_entry, frames_entry, group_frames
from pelvica.core.io.raster.files import raster_suffix, read_header
from pelvica.core.io.refusal import reading
from pelvica.core.io.survey import NOT_AN_IMAGE, Survey, files_under, unpack
from pelvica.core.progress import SILENT, Progress

__all__ = ["SeriesEntry", "Study", "load_series", "scan", "scan_files"]

_REPORT_EVERY_FILES = 100
_ZIPS = ".zip", ".mrb"  # the second is a saved scene of 3D Slicer
_SERIES_LISTED = 12


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    entries: tuple[SeriesEntry, ...]
    notes: tuple[str, ...] = ()  # what was skipped or refused, and why
    contour_files: tuple[Path, ...] = ()  # SEG, RTSTRUCT and named label maps among the images
    refusals: tuple[Refusal, ...] = ()

    def choose(
        self, series_id: str | None, suitable: Callable[[SeriesInfo], bool] = lambda info: True
    ) -> SeriesEntry:
        """The series with that id or, given none, the only suitable one."""
        if series_id is not None:
            return self._with_id(series_id)
        found = [entry for entry in self.entries if suitable(entry.info)]
        if len(found) == 1:
            return found[0]
        if not found and self.refusals:
            raise InputError(self.refusals[0].message)
        cause = f"{len(found)} suitable series" if found else "no suitable series"
        raise InputError(
            f"{self.path}: holds {cause}. Choose with --series: {_listed(found or self.entries)}."
        )

    def _with_id(self, series_id: str) -> SeriesEntry:
        for entry in self.entries:
            if entry.info.id == series_id:
                return entry
        for refusal in self.refusals:
            if refusal.id == series_id:
                raise InputError(refusal.message)
        raise InputError(
            f"{self.path}: has no series {series_id}. Choose one of {_listed(self.entries)}."
        )


def load_series(path: Path, series_id: str | None = None, progress: Progress = SILENT) -> Series:
    return scan(path, progress.part(0, 0.3)).choose(series_id).load(progress.part(0.3, 1))


def scan(path: Path, progress: Progress = SILENT) -> Study:
    """Raises InputError unless there is a series to open.

    One DICOM file stands for its whole series, as far as that lies in the same folder.
    """
    path = Path(path)
    with reading(path, "an image or a folder of images"):
        path.stat()
        if path.is_dir():
            return scan_files(path, list(files_under(path)), progress)
        if raster_suffix(path):
            return Study(path, (file_entry(read_header(path)),))
        if path.name.upper() == "DICOMDIR":
            return scan_files(path, list(files_under(path.parent)), progress)
        if path.suffix.lower() in _ZIPS:
            return _scan_zip(path, progress)
        return _scan_siblings(path, progress)


def scan_files(path: Path, files: Sequence[Path], progress: Progress = SILENT) -> Study:
    """The series in just these files; `path` is what messages call them."""
    survey = _survey(files, progress)
    entries, refusals = assemble(survey.slices, survey.stumps)
    contours = [header.path for header in survey.headers if names_structures(header)]
    for group in group_frames(
        [header for header in survey.headers if not names_structures(header)]
    ):
        try:
            entries.append(frames_entry(group))
        except InputError as error:
            survey.failures.append(str(error))
    if not entries:
        raise InputError(_why_empty(path, survey, refusals))
    notes = *(f"Cannot open {each.message}" for each in refusals), *survey.notes()
    contour_files = *survey.contour_files, *contours
    return Study(path, _with_distinct_ids(entries), notes, contour_files, tuple(refusals))


def _scan_zip(path: Path, progress: Progress) -> Study:
    folder = unpack(path, progress.part(0, 0.7))
    try:
        study = scan_files(path, list(files_under(folder)), progress.part(0.7, 1))
    except InputError as error:
        raise InputError(str(error).replace(str(folder), str(path))) from error
    return replace(study, notes=tuple(note.replace(str(folder), str(path)) for note in study.notes))


def _scan_siblings(path: Path, progress: Progress) -> Study:
    alone = _survey([path], SILENT)
    if not alone.slices:
        raise InputError(_why_empty(path, alone, []))
    if alone.slices[0].file.is_cut:
        raise EOFError
    others = [each for each in sorted(path.parent.iterdir()) if each != path and each.is_file()]
    siblings = _survey([each for each in others if not raster_suffix(each)], progress)
    # Among duplicates the first is kept, so the chosen file is never the one dropped.
    entries, refusals = assemble(alone.slices + siblings.slices, siblings.stumps)
    if own := tuple(entry for entry in entries if path in entry.info.files):
        return Study(path, own, contour_files=tuple(siblings.contour_files))
    if refused := [each for each in refusals if path in each.files]:
        raise InputError(refused[0].message)
    return scan_files(path, [path], progress)


def _survey(files: Sequence[Path], progress: Progress) -> Survey:
    survey = Survey()
    for number, file in enumerate(files):
        if number % _REPORT_EVERY_FILES == _REPORT_EVERY_FILES - 1:
            progress(number / len(files), "Reading headers")
        survey.add(file)
    return survey


def _why_empty(path: Path, survey: Survey, refusals: Sequence[Refusal]) -> str:
    if causes := [*(each.message for each in refusals[:1]), *survey.failures[:1]]:
        return " ".join(causes)
    if survey.contour_files or survey.headers:
        return f"{path}: holds contours but no image. Open the image first, then import them."
    if path.name.lower().endswith((".hdr", ".img", ".hdr.gz", ".img.gz")):
        return f"{path}: .hdr and .img pairs are not read. Save the image as one .nii file."
    if path.is_file() and path.suffix.lower() not in _ZIPS:
        cause = next(iter(survey.skipped), NOT_AN_IMAGE) if path.stat().st_size else "empty"
        return f"{path}: is {cause}. Choose an image file or a folder of them."
    return f"{path}: holds no DICOM, NIfTI, NRRD or MetaImage image. Choose another folder."


def _with_distinct_ids(entries: Iterable[SeriesEntry]) -> tuple[SeriesEntry, ...]:
    """Files of one name in different folders are numbered from the second on."""
    by_id: dict[str, SeriesEntry] = {}
    for entry in entries:
        series_id, copy = entry.info.id, 1
        while series_id in by_id:
            copy += 1
            series_id = f"{entry.info.id}.{copy}"
        by_id[series_id] = entry.with_info(replace(entry.info, id=series_id))
    return tuple(by_id.values())


def _listed(entries: Sequence[SeriesEntry]) -> str:
    names = [
        f"{info.id} ({info.description})" if info.description not in ("", info.id) else info.id
        for info in (entry.info for entry in entries[:_SERIES_LISTED])
    ]
    return ", ".join(names) + (
        " and more, which `pelvica info` lists" * (len(names) < len(entries))
    )
