"""`pelvica carry`: register two series, and carry contours from one to the other."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pelvica.app.terminal import say, terminal_progress
from pelvica.core.io.atomic import require_free, require_not_source
from pelvica.core.io.contours import check_contour_path, read_contours, write_contours
from pelvica.core.io.study import scan
from pelvica.core.registration.drawn import drawn_on
from pelvica.core.registration.link import Link, partners
from pelvica.core.registration.multimodal import register


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("contours", metavar="CONTOURS", type=Path, help="the contours to carry")
    add("source", metavar="IMAGE", type=Path, help="the study or image that they were drawn on")
    add("--to", metavar="IMAGE", type=Path, help="where to carry them; by default the same study")
    add("--series", metavar="ID", help="drawn on which series; by default the one of their grid")
    add("--to-series", metavar="ID", help="to which series; by default the DCE, or from it the T2")
    add("-o", "--output", metavar="OUT", type=Path, required=True, help="the carried contours")
    add("--no-registration", action="store_true", help="go by the scanner's coordinates alone")
    add("--force", action="store_true", help="replace an existing output")


def run(arguments: Namespace) -> None:
    require_free(arguments.output, arguments.force)
    study = scan(arguments.source)
    fitting = [entry.info for entry in drawn_on(arguments.contours, study)]
    fitting = [info for info in fitting if info.is_dynamic] or fitting
    source = study.choose(arguments.series, lambda info: not fitting or info in fitting)
    others = scan(arguments.to) if arguments.to else study
    likeliest = partners(source.info, (entry.info for entry in others.entries))
    target = others.choose(arguments.to_series, likeliest.__contains__)
    require_not_source(arguments.output, [arguments.contours, *source.info.files])
    check_contour_path(arguments.output, target.info)

    structures = read_contours(arguments.contours, source.info)
    if arguments.no_registration:
        link = Link(target.info, source.info)
    else:
        link = register(target.load(), source.load(), terminal_progress())
    carried = link.carry(target.info, structures)
    notes = write_contours(carried.structures, target.info, arguments.output)
    told = f"Carried from series {source.info.id} to series {target.info.id}. {link.summary}"
    say((told, *carried.notes, *notes))
