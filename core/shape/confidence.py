"""Whether a fitted structure is really there, and how good its contour is likely to be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

UNSEEN = "nothing in the scan looks enough like it"

_PRESENT_FROM = 1.09  # support
_VOUCHED_FOR_FROM = 0.7  # is enough in a scan whose other structures are well supported
_TRUSTED_FROM = 1.4


@dataclass(frozen=True)
class Signs:
    likeness: float  # of the surroundings to those in training, as a correlation
    conviction: float  # of the appearance model, from about 0.5 for a false find to 1.5
    overlap: float  # the Dice to expect if the structure is there

    @property
    def support(self) -> float:
        return 0.4 * self.likeness + self.conviction


def confidence(signs: Signs, earlier: Sequence[Signs]) -> float:
    """About the Dice to expect; with little support it is below 0.6, which counts as unsure.

    Weak support in an earlier stage shows a scan unlike the training ones, and lowers it too.
    """
    support = min(each.support for each in (signs, *earlier))
    belief = np.interp(support, (_VOUCHED_FOR_FROM, _PRESENT_FROM, _TRUSTED_FROM), (0.3, 0.5, 1))
    return float(min(signs.overlap, 0.99) * belief)


def doubts(signs: Sequence[Signs | None]) -> list[str | None]:
    """For each of a scan's organs, why it must count as not found, or None if it was found."""
    supports = [each.support if each else _VOUCHED_FOR_FROM for each in signs]
    familiar = np.mean(supports) >= _PRESENT_FROM
    enough = _VOUCHED_FOR_FROM if familiar else _TRUSTED_FROM
    reason = (
        UNSEEN
        if familiar
        else "the scan does not look like those that the model learned from, in anatomy or contrast"
    )
    return [None if each and each.support >= enough else reason for each in signs]
