"""Telling T2 and DCE series from the rest, by their settings, their names and their size."""

import re

from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.series import Acquisition, Role

# Hip to hip and from above the bladder to below the prostate.
_LARGE_FIELD_MM = (130, 300)
LONG_TE_MS, _LONG_TR_MS = 60, 900


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


_T2 = _words(r"[a-z]?t2w?(?!\*|\d|_?star)|t2(?:tse|space|spc|w)[a-z]*")
_DYNAMIC = re.compile(r"dyn|dce|perf|twist|disco|tricks|grasp", re.IGNORECASE)
_NEITHER = _words(
    r"[a-z]?adc|dwi|dti|diff[a-z]*|tracew?|bval[a-z]*|fmri|bold|asl|ktrans|"
    r"flair|stir|locali[sz]er|scout|survey|ct|(?-i:CT[A-Z][a-z]+)|pet|map|"
    r"masks?|labels?|labelmap|seg|segmentation|semantic_lfov|roi"
)
_T1 = _words(r"t1w?|pd|vibe|lava|thrive")


def recognise_role(text: str, grid: Grid, frames: int, acquisition: Acquisition) -> Role:
    """The role of an MR series. A volume that says nothing of itself is taken for a T2."""
    long_echo = acquisition.te_ms is not None and acquisition.te_ms >= LONG_TE_MS
    if frames > 1:
        is_dce = sounds_dynamic(text) or not (long_echo or _NEITHER.search(text))
        return Role.DCE if is_dce else Role.OTHER
    if acquisition.te_ms and acquisition.tr_ms:
        is_t2 = (long_echo and acquisition.tr_ms >= _LONG_TR_MS) or sounds_t2(text)
    else:
        is_t2 = sounds_t2(text) or not (_T1.search(text) or sounds_dynamic(text))
    if not is_t2 or _NEITHER.search(text) or min(grid.size_xyz) == 1:
        return Role.OTHER
    shortest, _, longest = sorted(grid.extent_mm)
    is_large = shortest >= _LARGE_FIELD_MM[0] and longest >= _LARGE_FIELD_MM[1]
    return Role.LARGE_FIELD_T2 if is_large else Role.SMALL_FIELD_T2


def sounds_dynamic(text: str) -> bool:
    return bool(_DYNAMIC.search(text))


def sounds_t2(text: str) -> bool:
    return bool(_T2.search(text))
