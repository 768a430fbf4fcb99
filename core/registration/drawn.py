"""Contours from a file onto a series, even if they were drawn on another series of its study."""

from pathlib import Path

from pelvica.core.imaging.decision import Decision
from pelvica.core.imaging.series import Series
from pelvica.core.io.contours import open_contours, read_contours
from pelvica.core.io.contours.placing import shares_lattice
from pelvica.core.io.study import SeriesEntry, Study
from pelvica.core.progress import SILENT, Progress
from pelvica.core.registration.multimodal import register


def drawn_on(path: Path, study: Study) -> list[SeriesEntry]:
    """The series whose voxels the file's are, or part of; none for a file of outlines."""
    grid = open_contours(path).grid
    return [entry for entry in study.entries if grid and shares_lattice(grid, entry.info.grid)]


def contours_for(series: Series, path: Path, study: Study, progress: Progress = SILENT) -> Decision:
    """Organs move between scans, so another series' contours are registered, not just resampled."""
    sources = drawn_on(path, study)
    if not sources or series.info.id in (entry.info.id for entry in sources):
        return Decision(read_contours(path, series.info), open_contours(path, series.info).notes)
    source = sources[0]
    structures = read_contours(path, source.info)
    link = register(series, source.load(), progress)
    carried = link.carry(series.info, structures)
    told = f"The contours lie on series {source.info.id} and were carried over. {link.summary}"
    return Decision(carried.structures, (told, *carried.notes))
