"""What the user may state, and the record of every value that a result rests on."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pelvica.core.errors import InputError
from pelvica.core.kinetics.tissue_models import TissueModel

# Where a value came from.
CHOSEN, ENTERED, DEFAULT = "chosen", "entered", "default"
HEADERS, MEASURED = "headers", "measured"


MODEL_TITLES = {
    TissueModel.EXTENDED_TOFTS: "Extended Tofts",
    TissueModel.TOFTS: "Tofts",
    TissueModel.PATLAK: "Patlak",
}


class Unit(StrEnum):
    """What each curve is the mean of."""

    VOXEL = "voxel"
    SUPERVOXEL = "supervoxel"
    STRUCTURE = "structure"


class Value(NamedTuple):
    """A number that the user may state."""

    title: str
    unit: str
    least: float
    most: float


VALUES = {
    "t1_s": Value("Tissue T1", "s", 0.05, 10),
    "tr_ms": Value("TR", "ms", 0.5, 500),
    "flip_angle_degrees": Value("Flip angle", "°", 1, 90),
    "relaxivity_per_mmolar_s": Value("Relaxivity", "/mM/s", 0.5, 30),
    "haematocrit": Value("Haematocrit", "", 0, 0.8),
    "dose_mmol_per_kg": Value("Dose", "mmol/kg", 0.005, 0.5),
    "blood_t1_s": Value("Blood T1", "s", 0.5, 4),
}


class MissingValueError(InputError):
    """Values that neither the files nor the user gave; `names` are fields of `Settings`."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.cause = "does not give " + " or ".join(VALUES[name].title for name in names)
        super().__init__(
            f"The study {self.cause}, which the model needs. Enter it, or fit no model."
        )


@dataclass(frozen=True)
class Settings:
    """A value left as None is taken from the study or, for the last four, is the usual one."""

    model: TissueModel | None = TissueModel.EXTENDED_TOFTS  # None for the curve's shape alone
    t1_s: float | None = None
    tr_ms: float | None = None
    flip_angle_degrees: float | None = None
    relaxivity_per_mmolar_s: float | None = None
    haematocrit: float | None = None
    dose_mmol_per_kg: float | None = None
    blood_t1_s: float | None = None

    def __post_init__(self) -> None:
        for name, value in VALUES.items():
            given = getattr(self, name)
            if given is not None and not value.least <= given <= value.most:
                allowed = f"{value.least:g} to {value.most:g} {value.unit}".strip()
                raise InputError(f"{value.title} cannot be {given:g}. Give {allowed}.")


class Assumption(NamedTuple):
    name: str  # for a table's column
    title: str
    value: float | str
    unit: str
    source: str

    @property
    def shown(self) -> str:
        if isinstance(self.value, str):
            return self.value
        return f"{self.value:.4g}{' ' * (self.unit not in ('', '°'))}{self.unit}"


class Ledger:
    """Hands out each value, the user's before any other, and writes down where it came from."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.assumptions: list[Assumption] = []

    def take(self, name: str, otherwise: float | None, source: str) -> float:
        stated: float | None = getattr(self.settings, name)
        value, source = (otherwise, source) if stated is None else (stated, ENTERED)
        if value is None:
            raise MissingValueError([name])
        self.note(name, VALUES[name].title, value, source, VALUES[name].unit)
        return value

    def note(self, name: str, title: str, value: float | str, source: str, unit: str = "") -> None:
        self.assumptions.append(Assumption(name, title, value, unit, source))
