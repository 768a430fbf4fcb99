"""Whether a fitted structure is really there, and how good its contour is likely to be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

UNSEEN = "nothing in the scan looks enough like it"
UNFAMILIAR = "the scan is unlike those that the model learned from, in anatomy or contrast"

_PRESENT_FROM = 1.09  # support
_VOUCHED_FOR_FROM = 0.7  # is enough in a scan whose other structures are well supported
_FOOTING_FROM = 0.85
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
    """For each of a scan's organs, why it must count as not found, or None if it was found.

    The scan as a whole must be recognised, and so must the first stages, which start the others.
    """
    supports = [each.support if each else _VOUCHED_FOR_FROM for each in signs]
    footing = min(supports[:-1][:2], default=_FOOTING_FROM)
    if np.mean(supports) < _PRESENT_FROM or footing < _FOOTING_FROM:
        return [UNFAMILIAR] * len(signs)
    return [None if each and each.support >= _VOUCHED_FOR_FROM else UNSEEN for each in signs]
