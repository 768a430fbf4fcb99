"""The pictures that the time bar offers for a DCE, beside its frames."""

from functools import partial

import numpy as np

from pelvica.core.dce.enhancement import Enhancement, floored, principal_modes
from pelvica.core.dce.peak import Peak
from pelvica.core.dce.supervoxels import CLUSTERED_MODES
from pelvica.core.imaging.arrays import Floats
from pelvica.core.imaging.boxes import Box
from pelvica.ui.display import Frames, Image

PEAK = "Peak enhancement"


def derived_images(peak: Peak) -> tuple[Image, ...]:
    dynamic = peak.dynamic
    frames, enhancement = Frames(dynamic.series, dynamic.corrected_series), Enhancement.of(dynamic)

    def subtraction(frame: int, box: Box) -> Floats:
        return frames.read(frame, box) - peak.baseline[box]

    def component(mode: Floats, _frame: int, box: Box) -> Floats:
        mixed: Floats = dynamic.mix(mode[None] @ enhancement.weights, box)[0]
        return mixed / floored(peak.baseline[box], dynamic)

    def from_zero(values: Floats) -> tuple[float, float]:
        return 0, max(float(np.percentile(values[:, ::3, ::3], 99.7)), 1e-6)

    gains = from_zero(peak.gain[dynamic.region])
    percents = from_zero(peak.percent(dynamic.region))
    modes = principal_modes(enhancement.curves, CLUSTERED_MODES)
    return (
        Image(PEAK, lambda _, box: peak.gain[box], window=gains),
        Image(f"{PEAK} (%)", lambda _, box: peak.percent(box), "%", window=percents),
        Image("Subtraction", subtraction, follows_frames=True, window=gains),
        *(
            Image(f"Principal component {number}", partial(component, mode))
            for number, mode in enumerate(modes, 1)
        ),
    )
