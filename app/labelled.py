"""What `train`, `evaluate` and `dataset` share: choosing cases from a dataset or a workspace."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import NamedTuple

from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role
from pelvica.core.io.dataset import read_dataset
from pelvica.core.learning import Cohort, Record
from pelvica.core.learning.plan import (
    Selection,
    eligible,
    patients_named,
    sole_role,
    structures_named,
)
from pelvica.core.pipelines import Model
from pelvica.core.pipelines.shelf import Shelf
from pelvica.core.review.training import training_records
from pelvica.core.review.workspace import Workspace, is_workspace

_ROLES = ("large-field-t2", "small-field-t2", "dce")


class Source(NamedTuple):
    records: list[Record]  # all that it holds
    selection: Selection
    shelf: Shelf | None = None  # a workspace's

    @property
    def cohort(self) -> Cohort:
        return eligible(self.records, self.selection)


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
    add("--structures", metavar="A,B", default="", help="only these structures, in this order")
    add("--role", choices=_ROLES, help="in a workspace that has approved series of several kinds")


def open_source(arguments: Namespace, model: Model | None = None) -> Source:
    """Of a workspace's kinds of series, the one that was asked for, or the one for `model`."""
    role = Role[arguments.role.upper().replace("-", "_")] if arguments.role else None
    if is_workspace(arguments.source):
        workspace = Workspace.open(arguments.source, read_only=True)
        records, shelf = training_records(workspace), Shelf(workspace.folder)
        role = role or sole_role(records, model.card if model else None)
    elif role:
        raise InputError(f"{arguments.source}: is not a workspace. Leave out --role.")
    else:
        records, shelf = list(Cohort.of(read_dataset(arguments.source)).records), None
    excluded = patients_named(arguments.exclude, records)
    structures, labelled = structures_named(arguments.structures), Cohort(tuple(records)).labels
    if unknown := [name for name in structures if name not in labelled]:
        raise InputError(
            f"{arguments.source}: has no {unknown[0]}. Choose from {', '.join(labelled)}."
        )
    return Source(records, Selection(role, arguments.only, excluded, structures=structures), shelf)
