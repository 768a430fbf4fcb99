"""Taking automatic results into a case, without replacing anybody's work unasked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pelvica.core.editing.results import endangered, take_results
from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.structure import Source, Structure
from pelvica.ui import dialogs
from pelvica.ui.open_case import OpenCase

if TYPE_CHECKING:
    from pelvica.ui.window import MainWindow

KEEP_BOTH, REPLACE = "Keep both", "Replace"


def adopt(
    window: MainWindow, case: OpenCase, results: Sequence[Structure], title: str
) -> list[Structure]:
    """One undo step. Gives the structures as the document now has them; none if cancelled."""
    is_drawing = window.tools.dragging and window.tools.current.edits
    answer: str | None = KEEP_BOTH
    if at_risk := endangered(case.document, results):
        names = ", ".join(display_name(structure.name) for structure in at_risk)
        detail = "Keep it and add the new result beside it, or replace it? Undo reverses either."
        answer = dialogs.ask(
            window, f"There is earlier work on: {names}.", detail, KEEP_BOTH, REPLACE
        )
    if answer is None:
        return []
    taken = take_results(case.document, results, title, replace_manual=answer == REPLACE)
    for structure, result in zip(taken, results, strict=True):
        case.displayed.discard(structure.id)
        case.hidden.discard(structure.id)
        if result.origin.source is Source.AUTOMATIC:
            case.ghosts[structure.id] = result
    # In mid-stroke the selection stays, or the next stroke would land on the result.
    if taken and window.session.case is case and not is_drawing:
        window.session.select(taken[0].id)
    return taken
