"""Perfusion maps as NIfTI, and their figures and assumptions as CSV."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours import write_contours
from pelvica.core.io.images import write_volume
from pelvica.core.kinetics.fitting import Status
from pelvica.core.parallel import parallel_map
from pelvica.core.perfusion.analysis import Perfusion
from pelvica.core.perfusion.maps import Maps
from pelvica.core.perfusion.quantities import QUANTITIES
from pelvica.core.perfusion.settings import Unit
from pelvica.core.perfusion.summary import Spread, Summary
from pelvica.core.reports.tables import Cell, Row, write_csv

REPORT = "report.pdf"
_MARK = "assumptions.csv"
_FILES = (
    *(f"{name}.nii.gz" for name in (*QUANTITIES, "fit_status", "supervoxels")),
    "supervoxels.csv",
    REPORT,
)


@contextmanager
def results_folder(folder: Path) -> Iterator[Path]:
    """A folder that appears whole or not at all.

    Maps of an earlier run that this one does not replace are removed: they would pass for its own.
    """
    earlier = _FILES if (folder / _MARK).exists() else ()
    with atomic_output(folder) as draft:
        draft.mkdir()
        yield draft
        stale = [name for name in earlier if not (draft / name).exists()]
    for name in stale:
        (folder / name).unlink(missing_ok=True)


def write_results(
    folder: Path, perfusion: Perfusion, maps: Maps, summaries: Sequence[Summary]
) -> None:
    """Into a folder that exists, such as a `results_folder`."""
    arrays, records = maps.arrays, summary_records(perfusion, summaries)
    if maps.unit is Unit.SUPERVOXEL:
        write_csv(folder / "supervoxels.csv", _supervoxel_rows(maps))
    parallel_map(
        lambda name: write_volume(maps.whole(arrays[name]), folder / f"{name}.nii.gz"), arrays
    )
    write_contours(
        [each.structure for each in summaries], perfusion.info, folder / "measured.seg.nrrd"
    )
    write_csv(folder / "summary.csv", [list(records[0]), *(list(r.values()) for r in records)])
    write_csv(folder / "curves.csv", _curve_rows(summaries))
    rows: list[Row] = [
        ["name", "value", "unit", "source"],
        ["maps_fitted_per", maps.unit.value, "", "chosen"],
    ]
    rows += [[each.name, each.value, each.unit, each.source] for each in perfusion.assumptions]
    rows += [["note", note, "", ""] for note in perfusion.notes]
    write_csv(folder / _MARK, rows)


def summary_records(perfusion: Perfusion, summaries: Sequence[Summary]) -> list[dict[str, Cell]]:
    """A row a structure, which repeats the assumptions so that pooled tables keep them."""
    records = []
    for summary in summaries:
        structure, curve = summary.structure, summary.mean_curve
        record: dict[str, Cell] = {
            "structure": structure.name,
            "label": structure.label,
            "volume_ml": _cell(structure.volume_ml),
            "voxels": sum(summary.voxels.values()),
        }
        record |= {f"voxels_{status.name.lower()}": summary.voxels[status] for status in Status}
        for name, spread in summary.spreads.items():
            parts = zip(
                (*Spread._fields, "of_mean_curve"), (*spread, curve.figures[name]), strict=True
            )
            record |= {f"{QUANTITIES[name].column}_{part}": _cell(value) for part, value in parts}
        record["mean_curve_status"] = curve.status.name.lower()
        record["contour_from_starter_model"] = "yes" if structure.origin.starter else "no"
        record |= {f"assumed_{each.name}": each.value for each in perfusion.assumptions}
        records.append(record)
    return records


def _curve_rows(summaries: Sequence[Summary]) -> Iterator[Row]:
    yield ["structure", "time_s", "mean_signal", "fitted_signal"]
    for summary in summaries:
        curve = summary.mean_curve
        fitted = np.full(len(curve.times_s), np.nan)
        if curve.fitted.size:
            fitted = np.interp(curve.times_s, curve.fitted_times_s, curve.fitted)
        for point in zip(curve.times_s, curve.measured, fitted, strict=True):
            yield [summary.structure.name, *map(_cell, point)]


def _supervoxel_rows(maps: Maps) -> Iterator[Row]:
    assert maps.regions is not None
    yield ["supervoxel", "volume_ml", "status", *(QUANTITIES[name].column for name in maps.figures)]
    found = np.unique(maps.regions, return_index=True, return_counts=True)
    for number, voxel, count in zip(*found, strict=True):
        if number:
            status = Status(maps.status.flat[voxel]).name.lower()
            figures = (_cell(values.flat[voxel]) for values in maps.figures.values())
            yield [int(number), _cell(count * maps.grid.voxel_mm3 / 1000), status, *figures]


def _cell(value: float) -> Cell:
    """Empty for a missing figure."""
    return float(f"{value:.6g}") if np.isfinite(value) else None
