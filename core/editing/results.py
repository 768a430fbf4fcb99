"""Taking a pipeline's or a file's structures into a document."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from uuid import uuid4

from pelvica.core.editing.document import Document
from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name
from pelvica.core.imaging.structure import MAX_STRUCTURES, Source, State, Structure


def namesake(document: Document, structure: Structure) -> Structure | None:
    """The document's structure of the same name, however spelt, on the same series."""
    name = canonical_name(structure.name)
    siblings = document.on_series(structure.series_id)
    return next((each for each in siblings if canonical_name(each.name) == name), None)


def holds_manual_work(structure: Structure) -> bool:
    if structure.origin.source is Source.AUTOMATIC and not structure.origin.edited:
        return False
    return structure.state is State.ABSENT or bool(structure.mask.any())


def endangered(document: Document, results: Sequence[Structure]) -> list[Structure]:
    """The structures whose manual work `take_results` would replace if allowed to."""
    namesakes = filter(None, (namesake(document, result) for result in results))
    return [each for each in namesakes if holds_manual_work(each) and not each.locked]


def take_results(
    document: Document, results: Sequence[Structure], title: str, replace_manual: bool = False
) -> list[Structure]:
    """One undo step. A result replaces its namesake if it may, and is otherwise added beside it."""
    taken = []
    with document.edit(title) as draft:
        for result in results:
            old = namesake(document, result)
            if old and not old.locked and (replace_manual or not holds_manual_work(old)):
                draft.overwrite(old.id, result)
                taken.append(old.id)
            else:
                new = distinct(document, result)
                draft.add(new)
                taken.append(new.id)
    return [document[structure_id] for structure_id in taken]


def distinct(document: Document, structure: Structure) -> Structure:
    """The structure with an id, a name and a label that no other on its series has."""
    siblings = document.on_series(structure.series_id)
    if len(siblings) >= MAX_STRUCTURES:
        raise InputError(f"A series holds {MAX_STRUCTURES} structures at most. Remove one first.")
    names = {canonical_name(each.name) for each in siblings}
    labels = {each.label for each in siblings}
    numbered = (structure.name if n == 1 else f"{structure.name} {n}" for n in count(1))
    return replace(
        structure,
        id=uuid4().hex,
        name=next(name for name in numbered if canonical_name(name) not in names),
        label=next(n for n in (structure.label, *range(1, MAX_STRUCTURES + 1)) if n not in labels),
    )
