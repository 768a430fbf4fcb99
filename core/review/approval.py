"""What must hold, and what must be confirmed by name, before contours are approved."""

from collections import Counter
from collections.abc import Collection, Sequence

from pelvica.core.errors import InputError
from pelvica.core.imaging.anatomy import canonical_name, display_name
from pelvica.core.imaging.structure import State, Structure
from pelvica.core.review.packing import Packed


def doubts(structures: Sequence[Structure | Packed], displayed: Collection[str]) -> dict[str, str]:
    """By structure id, the rest of a sentence that begins with its name."""
    found = {}
    for each in structures:
        is_drawn, origin = each.state is State.CONTOURED, each.origin
        reasons = [
            *["was made by a starter model"] * origin.starter,
            *[f"has low confidence ({origin.confidence or 0:.2f})"] * origin.doubtful,
            *["has not been displayed"] * (each.id not in displayed),
        ]
        if is_drawn and reasons:
            found[each.id] = " and ".join(reasons)
    return found


def require_approvable(structures: Sequence[Packed]) -> None:
    """Each approved structure is an answer, and the only one under its name."""
    answers = [each for each in structures if each.state is not State.UNLABELLED]
    if not answers:
        raise InputError("There is nothing to approve. Contour a structure, or confirm it absent.")
    for each in answers:
        if each.state is State.CONTOURED and not each.voxels:
            name = display_name(each.name)
            raise InputError(f"{name} is empty. Contour it, confirm it absent, or remove it.")
    names = Counter((each.series_id, canonical_name(each.name).casefold()) for each in answers)
    [((_, name), count)] = names.most_common(1)
    if count > 1:
        raise InputError(f"{count} structures are called {name}. Remove or rename all but one.")
