"""Changing a whole structure in the background."""

from collections.abc import Callable

from pelvica.core.editing.patch import Patch
from pelvica.core.imaging.structure import Structure
from pelvica.ui.tools.toolbox import Toolbox


def rewrite(
    tools: Toolbox, structure: Structure, title: str, operation: Callable[[Structure], Patch]
) -> None:
    """Write `operation(snapshot)` into a structure, as one undo step.

    If the structure is edited meanwhile the work is done again, so that no stroke is overwritten.
    """
    session = tools.session
    document, structure_id = session.document, structure.id

    def attempt() -> None:
        snapshot, revision = document[structure_id].snapshot(), document.revision(structure_id)

        def write(patch: Patch) -> None:
            if document.revision(structure_id) != revision:
                attempt()
                return
            with document.edit(title) as draft:
                draft.write(structure_id, patch, tools.spared(snapshot))
            if document.revision(structure_id) == revision:
                session.said.emit(f"{title} changed nothing.")

        session.jobs.start(title, lambda _: operation(snapshot), write)

    attempt()
