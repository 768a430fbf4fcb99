"""Scanner clocks, as DICOM and BIDS sidecars spell them."""

import re
from datetime import date

import numpy as np

from pelvica.core.imaging.arrays import Floats

DAY_S = 86_400
_TIME = re.compile(r"(\d\d):?(\d\d):?(\d\d?(?:\.\d*)?)?")


def seconds_of_day(time: str) -> float:
    """From "HHMMSS.FFFFFF" or "HH:MM:SS.FFFFFF"; NaN if it is neither."""
    found = _TIME.match(time.strip())
    return int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3] or 0) if found else np.nan


def parse_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text.replace(".", "")[:8])
    except ValueError:
        return None


def unwrap_midnight(seconds: Floats) -> Floats:
    """No scan lasts half a day: one that seems to has crossed midnight without a new date."""
    if DAY_S / 2 < np.ptp(seconds) < DAY_S:
        return np.where(seconds < seconds.min() + DAY_S / 2, seconds + DAY_S, seconds)
    return seconds
