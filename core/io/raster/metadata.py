"""Frame times and settings: from Pelvica's fields, Slicer's, a BIDS sidecar or the step."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any
from urllib.parse import unquote

import numpy as np

from pelvica.core.imaging.series import Acquisition, SeriesInfo
from pelvica.core.io.raster.files import raster_stem
from pelvica.core.io.raster.header import Header, spaced
from pelvica.core.io.refusal import reading

Timing = tuple[tuple[float, ...] | None, str]  # the times, and where they came from
UNKNOWN: Timing = None, ""

_OURS = "PelvicaSeries"
_SECONDS_PER = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "min": 60.0}
# A shorter step is the sequence's TR, which converters put where the frame interval belongs.
_SHORTEST_STEP_S = 0.2
# Without a unit, a longer step is as likely to be in milliseconds.
_LONGEST_BARE_STEP_S = 120
_LATEST_S = 1e12  # anything larger is damage, and would overflow


def series_fields(info: SeriesInfo) -> dict[str, str]:
    """What a written series says of itself. Nothing here identifies a patient."""
    record = {
        "role": info.role,
        "times_s": info.times_s and [round(time, 6) for time in info.times_s],
        "acquisition": asdict(info.acquisition),
        "simulated": info.simulated,
    }
    return {_OURS: json.dumps(record)}


def slicer_fields(info: SeriesInfo) -> dict[str, str]:
    """What makes Slicer open a 4D NRRD as a sequence or a MultiVolume with its times."""
    if info.times_s is None:
        return {}
    return {
        "axis 3 index type": "numeric",
        "axis 3 index values": spaced(np.round(info.times_s, 6)),
        "MultiVolume.FrameIdentifyingDICOMTagName": "Time",
        "MultiVolume.FrameIdentifyingDICOMTagUnits": "ms",
        "MultiVolume.FrameLabels": spaced(np.round(np.multiply(info.times_s, 1000), 3), ","),
        "MultiVolume.NumberOfFrames": str(info.frames),
    }


def our_record(header: Header) -> dict[str, Any]:
    return dict(json.loads(header.fields.get(_OURS, "{}")))


def read_sidecar(header: Header) -> dict[str, Any]:
    path = header.path.with_name(f"{raster_stem(header.path)}.json")
    if not path.is_file():
        return {}
    with reading(path, "a BIDS sidecar in JSON"):
        sidecar = json.loads(path.read_text(encoding="utf-8-sig"))
    return sidecar if isinstance(sidecar, dict) else {}


def acquisition_of(header: Header, sidecar: Mapping[str, Any]) -> Acquisition:
    if ours := our_record(header).get("acquisition"):
        return Acquisition(**{key: _positive(value) for key, value in ours.items()})

    def slicer(keyword: str) -> float | None:
        return _positive(header.fields.get(f"MultiVolume.DICOM.{keyword}"))

    tr_s = sidecar.get("RepetitionTimeExcitation", sidecar.get("RepetitionTime"))
    if "RepetitionTimeExcitation" not in sidecar and header.frames > 1 and _is_interval(tr_s):
        tr_s = None
    return Acquisition(
        _positive(tr_s, 1000) or slicer("RepetitionTime"),
        _positive(sidecar.get("EchoTime"), 1000) or slicer("EchoTime"),
        _positive(sidecar.get("FlipAngle")) or slicer("FlipAngle"),
        _positive(sidecar.get("MagneticFieldStrength")),
    )


def timing_of(header: Header, sidecar: Mapping[str, Any]) -> Timing:
    if header.frames == 1:
        return UNKNOWN
    ours = our_record(header)
    listed = (
        *(
            (sidecar.get(key), f"the sidecar's {key}")
            for key in ("VolumeTiming", "FrameTimesStart")
        ),
        (ours.get("times_s"), "the file's list of times"),
        (_multivolume_times(header.fields), "MultiVolume.FrameLabels"),
        (_sequence_times(header.fields, header.frame_unit), "the sequence's index"),
    )
    for times, source in listed:
        if isinstance(times, list) and len(times) == header.frames:
            return from_first(times, source)
    step = header.frame_step or 0
    if header.frame_unit:
        step *= _SECONDS_PER.get(header.frame_unit, 0)
        source = "the header's time step"
    else:
        step = step if step != 1 and step <= _LONGEST_BARE_STEP_S else 0  # 1 is every default
        source = "the header's time step, taken as seconds"
    if not _is_interval(step):
        step, source = sidecar.get("RepetitionTime", 0), "the sidecar's RepetitionTime"
    if not _is_interval(step) or step == sidecar.get("RepetitionTimeExcitation"):
        return UNKNOWN
    return from_first((frame * float(step) for frame in range(header.frames)), source)


def from_first(times_s: Iterable[float], source: str) -> Timing:
    """Times counted from the first; unknown unless they increase."""
    times = np.array(list(times_s), float)
    if not (np.abs(times) < _LATEST_S).all() or not (np.diff(times) > 1e-5).all():
        return UNKNOWN
    return tuple(np.round(times - times[0], 6).tolist()), source


def _multivolume_times(fields: Mapping[str, str]) -> list[float] | None:
    tag = fields.get("MultiVolume.FrameIdentifyingDICOMTagName", "Time")
    unit = fields.get("MultiVolume.FrameIdentifyingDICOMTagUnits", "")
    labels = fields.get("MultiVolume.FrameLabels", "").replace(",", " ").split()
    if "Time" not in tag or tag.startswith(("Echo", "Rep", "Inv")) or unit not in _SECONDS_PER:
        return None
    return [float(label) * _SECONDS_PER[unit] for label in labels]


def _sequence_times(fields: Mapping[str, str], unit: str) -> list[float] | None:
    """Slicer's index is a time, by default in seconds, unless it is named otherwise or counts."""
    name = fields.get("axis labels", "").replace('"', "").strip().lower()
    for axis in (0, 3):
        words = fields.get(f"axis {axis} index values", "").split()
        is_numeric = fields.get(f"axis {axis} index type", "numeric") == "numeric"
        if words and is_numeric and (not name or "time" in name):
            values = [float(unquote(word)) for word in words]
            factor = _SECONDS_PER.get(unit or "s", math.nan)
            counts_frames = (np.diff(values) == 1).all()
            return None if counts_frames else [value * factor for value in values]
    return None


def _is_interval(seconds: Any) -> bool:
    return (_positive(seconds) or 0) >= _SHORTEST_STEP_S


def _positive(value: Any, factor: float = 1.0) -> float | None:
    try:
        number = float(value) * factor
    except (TypeError, ValueError):
        return None
    return round(number, 9) if 0 < number < math.inf else None
