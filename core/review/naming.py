"""Proposing whose a series is, and of which visit. The user sees and corrects each guess."""

import re
from pathlib import Path

from pelvica.core.imaging.series import SeriesInfo
from pelvica.core.review.links import Link


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z\d])", re.IGNORECASE)


_VISIT = _word(
    r"(?:week|wk|visit|ses|session|tp|timepoint|fx|fraction|day)[ _-]?\d+|ses-[a-z\d]+|"
    r"baseline|follow[ _-]?up\d*|(?<!\d)(?:19|20)\d\d-?(?:0\d|1[0-2])-?[0-3]\d"
)
# What tells one of a visit's files or folders from another, and says nothing of the patient.
_CONTENT = _word(
    r"t[12]w?|dce|dyn(?:amic)?|perf(?:usion)?|adc|dwi|[ls]fov|ax(?:ial)?|tra|sag|cor|tse|anat|"
    r"mri?|im(?:age|g)s?(?:T[rs])?|scans?|nifti|raw|data|dicom|masks?|labels?|seg(?:mentation)?|"
    r"(?:site|cent(?:re|er)|batch|train(?:ing)?|test)[ _-]?(?:\d+|[a-z])?"
)


def patient_and_visit(info: SeriesInfo, link: Link, source: Path) -> tuple[str, str]:
    """From the headers if they say; otherwise from the names on the way from `source`."""
    root = source if source.is_dir() else source.parent
    folders = link.folder.relative_to(root).parts if link.folder.is_relative_to(root) else ()
    folders += (source.stem,) * (link.path.suffix.lower() == ".zip")
    names = [*folders, *([] if info.modality else [link.id])]
    named_visit = next((found[0] for found in map(_VISIT.search, names) if found), "")
    places = [*names, *reversed(root.parts[1:])]
    named_patient = next(filter(None, map(_patient_in, places)), link.id)
    stated = info.visit
    return stated.patient_id or stated.patient_name or named_patient, stated.date or named_visit


def _patient_in(name: str) -> str:
    rest = _CONTENT.sub("", _VISIT.sub("", name))
    return re.sub(r"([ _.-])[ _.-]+", r"\1", rest).strip(" _.-")
