"""What is measured. Each name is also that of a map's file and of a table's columns."""

from typing import NamedTuple

import numpy as np

from pelvica.core.imaging.arrays import Floats


class Quantity(NamedTuple):
    title: str
    unit: str  # empty for a fraction
    column: str  # the name with its unit, for tables
    digits: int

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


QUANTITIES = {
    "ktrans": Quantity("Ktrans", "/min", "ktrans_per_min", 3),
    "ve": Quantity("ve", "", "ve", 2),
    "vp": Quantity("vp", "", "vp", 3),
    "kep": Quantity("kep", "/min", "kep_per_min", 2),
    "delay": Quantity("Bolus delay", "s", "delay_s", 1),
    "r_squared": Quantity("Fit R²", "", "r_squared", 2),
    "iauc90": Quantity("iAUC 90 s", "mM·s", "iauc90_mM_s", 1),
    "t1_map": Quantity("T1", "s", "t1_s", 2),
    "peak_enhancement": Quantity("Peak enhancement", "%", "peak_enhancement_percent", 0),
    "time_to_peak": Quantity("Time to peak", "s", "time_to_peak_s", 0),
    "wash_in": Quantity("Wash-in", "%/s", "wash_in_percent_per_s", 1),
    "wash_out": Quantity("Wash-out", "%/min", "wash_out_percent_per_min", 1),
    "auc": Quantity("Area under curve", "%·min", "auc_percent_min", 0),
}


def shown(value: float, digits: int) -> str:
    return f"{value:.{digits}f}" if np.isfinite(value) else "–"


def colour_range(name: str, values: Floats) -> tuple[float, float]:
    """The ends of a map's colour bar, which a few wild voxels do not stretch."""
    known = values[np.isfinite(values)]
    if name == "r_squared" or not known.size:
        return 0.0, 1.0
    ends = np.percentile(known[:: 1 + known.size // 100_000], (2, 98))
    low, high = (float(f"{end:.2g}") for end in ends)
    low = min(low, 0.0)
    return low, high if high > low else low + 1
