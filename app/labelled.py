"""What `train`, `evaluate` and `dataset` share: choosing cases from a dataset or a workspace."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pelvica.core.learning import Record
    from pelvica.core.learning.plan import Plan, Selection

_ROLES = ("large-field-t2", "small-field-t2", "dce")


def add_case_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="DATASET|WORKSPACE",
        type=Path,
        help="an nnU-Net v2 raw folder, the HipMRI download, or a workspace's approved cases",
    )
    add = parser.add_argument_group("which cases").add_argument
    add("--exclude", metavar="PATIENT", action="append", default=[], help="may be repeated")
    add("--only", metavar="WORDS", default="", help="those whose name or comments hold these words")
    add("--role", choices=_ROLES, help="in a workspace that has approved series of several kinds")


def chosen_cases(arguments: Namespace) -> tuple[list[Record], Selection]:
    """All that the source holds, and the user's choice among it."""
    from pelvica.core.imaging.series import Role
    from pelvica.core.io.dataset import read_dataset
    from pelvica.core.learning import Cohort
    from pelvica.core.learning.plan import Selection, patients_named

    records = list(Cohort.of(read_dataset(arguments.source)).records)
    role = Role[arguments.role.upper().replace("-", "_")] if arguments.role else None
    return records, Selection(role, arguments.only, patients_named(arguments.exclude, records))


def plan_lines(plan: Plan) -> list[str]:
    """One line for each case: what becomes of it, and why."""
    width = max((len(each.record.id) for each in plan.placements), default=0)
    lines = [
        f"{each.use:<8}  {each.record.id:<{width}}  {each.record.description}  "
        + (each.reason or ", ".join(each.record.labels))
        for each in plan.placements
    ]
    return [*lines, plan.summary]
