"""`pelvica train`: make a model from labelled cases."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from pelvica.app.labelled import add_case_arguments, open_source
from pelvica.app.outputs import require_output_file
from pelvica.app.terminal import say, terminal_progress
from pelvica.core.errors import InputError
from pelvica.core.imaging.model_card import Method
from pelvica.core.learning import Recipe
from pelvica.core.learning.plan import Plan, patients_named
from pelvica.core.learning.retraining import retrain
from pelvica.core.pipelines import load_model, save_model
from pelvica.core.pipelines.choice import path_in_use
from pelvica.core.reports.evaluation_tables import summary_text


def add_arguments(parser: ArgumentParser) -> None:
    add_case_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="MODEL", type=Path, required=True, help="such as hip.pelvica")
    add("--method", choices=list(map(str, Method)), help="paper: the published form")
    add("--extend", metavar="FILE|NAME", help="add the cases to this model's")
    add("--folds", metavar="K", type=int, help="also cross-validate, and keep the accuracy")
    add("--reserve", metavar="PATIENT", action="append", default=[], help="test on; repeatable")
    add("--adopt", action="store_true", help="contour with it in this workspace from now on")
    add("--credit", metavar="TEXT", default="", help="the data's source and licence")
    add("--no-motion-correction", action="store_true", help="DCE: take the frames as they are")
    add("--dry-run", action="store_true", help="only list what would go in and be left out")
    add("--force", action="store_true", help="replace existing output")


def run(arguments: Namespace) -> None:
    require_output_file(arguments.output, arguments.force or arguments.dry_run)
    recipe = _recipe(arguments)
    records, selection, shelf = open_source(arguments, recipe.extends)
    role, current = selection.role, recipe.extends
    if shelf and role:
        recipe = replace(recipe, cache_folder=shelf.cache_folder)
        current = load_model(path) if (path := path_in_use(role, shelf)) else None
    elif arguments.adopt:
        raise InputError(f"{arguments.source}: is not a workspace. Leave out --adopt.")
    selection = replace(
        selection,
        reserved=patients_named(arguments.reserve, records),
        extends=recipe.extends.card if recipe.extends else None,
        current=current.card if current else None,
    )
    plan = Plan.of(records, selection)
    _show(plan)
    if arguments.dry_run:
        return

    candidate = retrain(plan, recipe, current, terminal_progress())
    save_model(candidate.model, arguments.output)
    card = candidate.model.card
    say((*candidate.notes, *card.notes))
    if arguments.adopt and shelf and role:
        shelf.adopt(role, candidate.model)
        say([f"{card.name} now contours each {role} in this workspace."])
    if candidate.evaluations:
        print(f"\n{summary_text(candidate.evaluations)}\n")
    print(f"{arguments.output}: {card.description}")


def _recipe(arguments: Namespace) -> Recipe:
    base = load_model(arguments.extend) if arguments.extend else None
    if base and arguments.method not in (None, base.card.method):
        raise InputError(
            f"{arguments.extend}: uses the {base.card.method} method. Leave out --method."
        )
    return Recipe(
        name=arguments.output.stem,
        method=Method(arguments.method or Method.DEFAULT),
        extends=base,
        credit=arguments.credit,
        folds=arguments.folds,
        motion_correction=not arguments.no_motion_correction,
    )


def _show(plan: Plan) -> None:
    names = [f"{each.record.id}  {each.record.description}".strip() for each in plan.placements]
    width = max(map(len, names), default=0)
    for name, each in zip(names, plan.placements, strict=True):
        print(f"{each.use:<8}  {name:<{width}}  {each.reason or ', '.join(each.record.labels)}")
    print(plan.summary, flush=True)
