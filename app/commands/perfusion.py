"""`pelvica perfusion`: maps and figures of a DCE within a mask."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pelvica.app.series_options import add_series_options, require_timing, with_timing
from pelvica.app.terminal import say, terminal_progress
from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name, display_name
from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.atomic import require_free
from pelvica.core.io.contours import read_contours
from pelvica.core.io.study import SeriesEntry, Study, scan
from pelvica.core.kinetics.tissue_models import TissueModel
from pelvica.core.perfusion.analysis import Perfusion, dynamic_of
from pelvica.core.perfusion.maps import maps_of, surroundings, union
from pelvica.core.perfusion.quantities import QUANTITIES, shown
from pelvica.core.perfusion.settings import VALUES, MissingValueError, Settings, Unit
from pelvica.core.perfusion.summary import Summary, summarise_all
from pelvica.core.perfusion.t1_map import flip_angle_set
from pelvica.core.registration.drawn import contours_for
from pelvica.core.reports.perfusion_files import REPORT, results_folder, write_results
from pelvica.core.reports.tables import Row, text_table

_OPTIONS = {
    "t1_s": ("--t1", "SECONDS", "tissue T1 before contrast; by default from a flip-angle set"),
    "tr_ms": ("--tr-ms", "MS", "repetition time; by default from the headers"),
    "flip_angle_degrees": ("--flip-angle", "DEGREES", "by default from the headers"),
    "relaxivity_per_mmolar_s": ("--relaxivity", "R1", "of the agent, per mM per s (default 4.5)"),
    "haematocrit": ("--haematocrit", "FRACTION", "default 0.42"),
    "dose_mmol_per_kg": ("--dose", "MMOL_PER_KG", "scales Parker's input function (default 0.1)"),
    "blood_t1_s": ("--blood-t1", "SECONDS", "for --artery (default 1.44, or 1.66 at 3 T)"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("image", metavar="IMAGE", type=Path, help="a DCE, or a study that holds one")
    add("--mask", metavar="M", type=Path, required=True, help="contours on the DCE or on its T2")
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="for the maps and tables")
    add_series_options(parser)
    models = [*(model.value for model in TissueModel), "none"]
    add(
        "--model", choices=models, default=TissueModel.EXTENDED_TOFTS, help="default extended-tofts"
    )
    units = [unit.value for unit in Unit]
    add("--per", choices=units, default=Unit.VOXEL, help="what the maps are fitted to")
    add("--artery", metavar="FILE|NAME", help="a drawn artery, in place of Parker's input function")
    add("--flip-angle-set", metavar="FOLDER", type=Path, help="if it is not within IMAGE")
    for name, (flag, metavar, meaning) in _OPTIONS.items():
        add(flag, dest=name, metavar=metavar, type=float, help=meaning)
    add("--no-motion-correction", action="store_true", help="measure the frames as they are")
    add("--report", action="store_true", help=f"also write a one-page {REPORT}")
    add("--anonymous", action="store_true", help="leave the patient's identity off the report")
    add("--force", action="store_true", help="replace earlier results in DIR")


def run(arguments: Namespace) -> None:
    require_free(arguments.output, arguments.force)
    model = None if arguments.model == "none" else TissueModel(arguments.model)
    settings = Settings(model, **{name: getattr(arguments, name) for name in VALUES})
    progress, study = terminal_progress(), scan(arguments.image)
    entry = with_timing(study.choose(arguments.series, lambda info: info.is_dynamic), arguments)
    require_timing(arguments.image, entry.info)
    series = entry.load()
    contours = contours_for(series, arguments.mask, study, progress.part(0, 0.1))
    structures, artery = _apart(contours.structures, arguments.artery, series)
    if not union(structures, series.grid).any():
        raise InputError(f"{arguments.mask}: has no voxels on the DCE. Contour something first.")
    flip_angles = [each.load() for each in _flip_angles(arguments, study, entry, settings)]
    try:
        dynamic = dynamic_of(series, structures)
        perfusion = Perfusion.of(dynamic, settings, flip_angles, artery)
    except MissingValueError as error:
        wanted = " and ".join(" ".join(_OPTIONS[name][:2]) for name in error.names)
        raise InputError(f"{arguments.image}: {error.cause}. Add {wanted}.") from error
    except InputError as error:
        raise InputError(f"{arguments.image}: {error}") from error
    say((*study.notes, *series.info.notes, *contours.notes))
    if not arguments.no_motion_correction:
        steady = dynamic.steadied(surroundings(structures), progress.part(0.1, 0.6))
        perfusion = replace(perfusion, dynamic=steady)

    maps = maps_of(perfusion, Unit(arguments.per), structures, progress=progress.part(0.6, 0.75))
    summaries = summarise_all(perfusion, structures, progress.part(0.75, 0.9))
    progress(0.9, "Writing")
    with results_folder(arguments.output) as folder:
        write_results(folder, perfusion, maps, summaries)
        if arguments.report:
            from pelvica.core.reports.case_report import CaseReport

            report = CaseReport(series, structures, perfusion, summaries, None, arguments.anonymous)
            report.write(folder / REPORT)
    say(f"{each.title}: {each.shown} ({each.source})" for each in perfusion.assumptions)
    say(perfusion.notes)
    print(text_table(_medians(summaries)))


def _apart(
    structures: Sequence[Structure], artery: str | None, series: Series
) -> tuple[list[Structure], Structure | None]:
    """The structures to measure, and the artery: one of them by name, or the whole of a file."""
    if artery is None:
        return list(structures), None
    for each in structures:
        if canonical_name(each.name) == canonical_name(artery):
            return [other for other in structures if other is not each], each
    if not Path(artery).exists():
        names = ", ".join(each.name for each in structures)
        raise InputError(
            f"{artery}: is neither a file nor in the mask. Give a file or one of {names}."
        )
    drawn = read_contours(Path(artery), series.info)
    return list(structures), Structure("artery", 1, series.grid, union(drawn, series.grid))


def _flip_angles(
    arguments: Namespace, study: Study, dce: SeriesEntry, settings: Settings
) -> list[SeriesEntry]:
    if settings.t1_s is not None or settings.model is None:
        return []
    folder = arguments.flip_angle_set
    entries = {entry.info: entry for entry in (scan(folder) if folder else study).entries}
    found = [entries[info] for info in flip_angle_set(dce.info, entries)]
    if folder and not found:
        raise InputError(
            f"{folder}: holds no gradient echoes of this visit that differ only in their flip "
            "angle. Choose another folder, or add --t1 SECONDS."
        )
    return found


def _medians(summaries: Sequence[Summary]) -> list[Row]:
    rows: list[Row] = [["Median", *(display_name(each.structure.name) for each in summaries)]]
    for name in summaries[0].spreads:
        quantity = QUANTITIES[name]
        cells = (shown(each.spreads[name].median, quantity.digits) for each in summaries)
        rows.append([quantity.heading, *cells])
    return [*rows, ["Voxels measured", *(f"{each.fitted_share:.0%}" for each in summaries)]]
