"""Comparing two sets of a case's structures, and going back to an earlier one."""

from collections.abc import Collection, Sequence

from pelvica.core.editing.document import Document
from pelvica.core.imaging.anatomy import canonical_name, display_name
from pelvica.core.imaging.metrics import dice
from pelvica.core.imaging.structure import State, Structure


def differences(old: Sequence[Structure], new: Sequence[Structure]) -> list[str]:
    """A line for each structure that is not the same in both, matched by series and name."""
    before, after = _by_name(old), _by_name(new)
    lines = []
    for key, each in (before | after).items():
        if change := _change(before.get(key), after.get(key)):
            lines.append(f"{display_name(each.name)}: {change}")
    return lines


def restore(
    document: Document, structures: Sequence[Structure], series_ids: Collection[str], title: str
) -> None:
    """Make those series hold exactly these structures, as one undo step."""
    with document.edit(title) as draft:
        for each in document.structures:
            if each.series_id in series_ids:
                draft.update(each.id, locked=False)
                draft.remove(each.id)
        for each in structures:
            draft.add(each)


def _by_name(structures: Sequence[Structure]) -> dict[tuple[str, str], Structure]:
    return {(each.series_id, canonical_name(each.name)): each for each in structures}


def _change(old: Structure | None, new: Structure | None) -> str:
    if not (old and new):
        return "added" if new else "removed"
    if old.state is not new.state:
        return f"from {old.state} to {new.state}"
    if old.state is not State.CONTOURED or (overlap := dice(old.mask, new.mask)) == 1:
        return ""
    return f"Dice {min(overlap, 0.999):.3f}, {new.volume_ml - old.volume_ml:+.1f} mL"
