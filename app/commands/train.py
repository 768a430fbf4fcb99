"""`pelvica train`: make a model from labelled cases."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from pelvica.app.labelled import add_case_arguments, chosen_cases, plan_lines
from pelvica.app.terminal import say, terminal_progress
from pelvica.core.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add_case_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="MODEL", type=Path, required=True, help="such as hip.pelvica")
    add("--method", choices=("default", "paper"), help="paper: the published form, to compare with")
    add("--extend", metavar="FILE|NAME", help="add the cases to this model's")
    add("--folds", metavar="K", type=int, help="also cross-validate, and keep the accuracy")
    add("--reserve", metavar="PATIENT", action="append", default=[],
        help="test on this patient, beside the model in use; may be repeated")  # fmt: skip
    add("--credit", metavar="TEXT", default="", help="the data's source and licence")
    add("--no-motion-correction", action="store_true", help="DCE: take the frames as they are")
    add("--dry-run", action="store_true", help="only list what would go in and be left out")
    add("--force", action="store_true", help="replace existing output")


def run(arguments: Namespace) -> None:
    from pelvica.app.outputs import require_output_file
    from pelvica.core.imaging.model_card import Method
    from pelvica.core.learning import Recipe
    from pelvica.core.learning.plan import Plan, patients_named
    from pelvica.core.learning.retraining import retrain
    from pelvica.core.pipelines import load_model, save_model
    from pelvica.core.reports.evaluation_tables import summary_text

    if not arguments.dry_run:
        require_output_file(arguments.output, arguments.force)
    base = load_model(arguments.extend) if arguments.extend else None
    if base and arguments.method not in (None, base.card.method):
        raise InputError(
            f"{arguments.extend}: uses the {base.card.method} method. Leave out --method."
        )
    records, selection = chosen_cases(arguments)
    current = base
    selection = replace(
        selection,
        reserved=patients_named(arguments.reserve, records),
        extends=base.card if base else None,
        current=current.card if current else None,
    )
    plan = Plan.of(records, selection)
    print(*plan_lines(plan), sep="\n", flush=True)
    if arguments.dry_run:
        return
    recipe = Recipe(
        arguments.output.stem,
        Method(arguments.method or Method.DEFAULT),
        base,
        arguments.credit,
        arguments.folds,
        not arguments.no_motion_correction,
    )
    candidate = retrain(plan, recipe, current, terminal_progress())
    save_model(candidate.model, arguments.output)
    card = candidate.model.card
    say((*candidate.notes, *card.notes))
    print(f"{arguments.output}: {card.description}")
    if candidate.evaluations:
        print(f"\n{summary_text(candidate.evaluations)}")
