"""A T1 map from the flip-angle set that a study holds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.grid import Grid
from pelvica.core.imaging.resample import resample_linear
from pelvica.core.imaging.series import Series, SeriesInfo
from pelvica.core.kinetics.signal import GradientEcho
from pelvica.core.kinetics.t1 import fit_t1_s
from pelvica.core.registration.link import share_coordinates

_LONGEST_TR_MS = 50  # beyond this it is no fast gradient echo
_LEAST_ANGLE_RATIO = 2


def flip_angle_set(dce: SeriesInfo, others: Iterable[SeriesInfo]) -> list[SeriesInfo]:
    """The largest group of the visit's gradient echoes that differ only in their flip angle.

    Series numbered after the DCE hold contrast, and are left out. It is empty if there is none.
    """
    groups: dict[object, dict[float, SeriesInfo]] = defaultdict(dict)
    for info in others:
        settings = info.acquisition
        same_visit = info.visit == dce.visit and share_coordinates(info, dce)
        if not (same_visit and settings.flip_angle_degrees and settings.tr_ms) or info.is_dynamic:
            continue
        if settings.tr_ms <= _LONGEST_TR_MS and not _number(info) > _number(dce):
            alike = info.grid.size_xyz, *info.grid.centre_mm.round(), settings.tr_ms, settings.te_ms
            groups[alike][settings.flip_angle_degrees] = info
    spread = (group for group in groups.values() if max(group) >= _LEAST_ANGLE_RATIO * min(group))
    largest = max(spread, key=len, default={})
    return [largest[angle] for angle in sorted(largest)]


@dataclass(frozen=True, eq=False)
class FlipAngleSet:
    series: Sequence[Series]

    @property
    def description(self) -> str:
        angles = ", ".join(f"{echo.flip_angle_degrees:g}°" for echo in self._sequences)
        ids = ", ".join(each.info.id for each in self.series if each.info.modality)
        return f"flip angles {angles}{f' of series {ids}' * bool(ids)}; no B1 correction"

    def t1_s(self, grid: Grid) -> Floats:
        """On any grid, by patient coordinates; NaN beyond the set and where it gives no T1."""
        signals = [resample_linear(each.volume(), grid, np.nan).values for each in self.series]
        voxels = np.stack(signals, axis=-1).reshape(-1, len(signals))
        return fit_t1_s(self._sequences, voxels).reshape(grid.shape_zyx)

    @property
    def _sequences(self) -> list[GradientEcho]:
        settings = (each.info.acquisition for each in self.series)
        return [
            GradientEcho(each.tr_ms or np.nan, each.flip_angle_degrees or np.nan)
            for each in settings
        ]


def _number(info: SeriesInfo) -> float:
    """The DICOM series number, which follows the order of scanning; NaN for other formats."""
    number = info.id.partition(".")[0]
    return float(number) if info.modality and number.isdecimal() else np.nan
