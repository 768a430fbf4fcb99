"""`pelvica evaluate`: score a model, or cross-validate a method."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pelvica.app.labelled import add_case_arguments, open_source
from pelvica.app.outputs import require_output_file
from pelvica.app.terminal import say, terminal_progress
from pelvica.core.errors import InputError
from pelvica.core.imaging.model_card import Method
from pelvica.core.learning import Evaluation, Recipe, cross_validate, evaluate
from pelvica.core.pipelines import Options, load_model
from pelvica.core.reports.evaluation_files import check_report_path, json_text, write_report
from pelvica.core.reports.evaluation_tables import summary_text

_METHODS = list(map(str, Method))


def add_arguments(parser: ArgumentParser) -> None:
    add_case_arguments(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--model", metavar="FILE|NAME", help="score this model")
    add("--folds", metavar="K", type=int, help="cross-validate, with K folds of patients")
    add("--leave-one-out", action="store_true", help="cross-validate, with a fold for each patient")
    add = parser.add_argument
    add("--method", choices=_METHODS, help="the method to cross-validate")
    add("--against", metavar="MODEL|METHOD", help="a second one, to compare by Wilcoxon's test")
    add("--no-motion-correction", action="store_true", help="DCE: take the frames as they are")
    add("--json", action="store_true", help="print JSON instead of a table")
    add(
        "-o",
        "--output",
        metavar="REPORT",
        type=Path,
        action="append",
        default=[],
        help="also write a .html, .csv or .json file; may be repeated",
    )
    add("--force", action="store_true", help="replace existing output")


def run(arguments: Namespace) -> None:
    for path in arguments.output:
        check_report_path(path)
        require_output_file(path, arguments.force)
    evaluations = _cross_validate(arguments) if arguments.model is None else _score(arguments)
    for path in arguments.output:
        write_report(evaluations, path)
    say(note for each in evaluations for note in each.notes)
    print(json_text(evaluations) if arguments.json else summary_text(evaluations))


def _score(arguments: Namespace) -> list[Evaluation]:
    if arguments.method:
        raise InputError(f"{arguments.model}: a model has its own method. Leave out --method.")
    models = [load_model(name) for name in (arguments.model, arguments.against) if name is not None]
    cohort = open_source(arguments, models[0]).cohort
    options = Options(motion_correction=not arguments.no_motion_correction)
    return [evaluate(model, cohort, options, terminal_progress()) for model in models]


def _cross_validate(arguments: Namespace) -> list[Evaluation]:
    if arguments.against not in (None, *_METHODS):
        raise InputError(f"{arguments.against}: not a method. Give default or paper, or --model.")
    cohort = open_source(arguments).cohort
    folds = len(cohort.patients) if arguments.leave_one_out else arguments.folds
    recipes = [
        Recipe(f"{name} method", Method(name), motion_correction=not arguments.no_motion_correction)
        for name in filter(None, (arguments.method or Method.DEFAULT, arguments.against))
    ]
    return [cross_validate(cohort, folds, recipe, terminal_progress()) for recipe in recipes]
