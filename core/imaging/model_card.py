"""What a trained model says about itself, whichever pipeline it drives."""

from __future__ import annotations

import hashlib
import secrets
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from pelvica.core.imaging.anatomy import display_name
from pelvica.core.imaging.structure import MAX_STRUCTURES, Origin, Source

STARTER_NOTE = "is a starter model, trained on simulated images alone: check every contour."


class Method(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


@dataclass(frozen=True)
class ModelCard:
    name: str
    pipeline: str  # "shape" or "dce"
    labels: dict[str, int]  # each structure's name and label value, in the model's order
    method: Method = Method.DEFAULT
    starter: bool = False  # trained on simulated images alone
    credit: str = ""  # the training data's source and licence
    accuracy: dict[str, float] = field(default_factory=dict)  # median Dice by structure
    accuracy_method: str = ""  # how that was measured; empty if it was not
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    patients: tuple[str, ...] = ()  # the `patient_hash` of each training case, in order
    images: tuple[str, ...] = ()  # the `image_hash` of each, likewise

    def __post_init__(self) -> None:
        values = list(self.labels.values())
        if not values or len(set(values) & set(range(1, MAX_STRUCTURES + 1))) != len(values):
            raise ValueError(f"labels must differ and be 1 to {MAX_STRUCTURES}, found {values}")

    def patient_hash(self, patient: str) -> str:
        return hashlib.sha256(f"{self.salt}:{patient}".encode()).hexdigest()[:24]

    def image_hash(self, fingerprint: str) -> str:
        return self.patient_hash(f"image:{fingerprint}")

    def has_seen(self, patient: str) -> bool:
        return self.patient_hash(patient) in self._hashes

    def has_seen_image(self, fingerprint: str) -> bool:
        """True under any name or file format, which `has_seen` cannot tell."""
        return self.image_hash(fingerprint) in self._hashes

    def origin(self, confidence: float | None) -> Origin:
        return Origin(Source.AUTOMATIC, self.name, self.starter, confidence)

    @property
    def description(self) -> str:
        learnt = (
            f"{', '.join(map(display_name, self.labels))}; learnt from {len(self.patients)} cases"
        )
        if not self.accuracy:
            return learnt
        medians = ", ".join(
            f"{dice:.2f} {display_name(name).lower()}" for name, dice in self.accuracy.items()
        )
        return f"{learnt}; median Dice {medians} ({self.accuracy_method})"

    @property
    def notes(self) -> tuple[str, ...]:
        """What to say wherever this model's results show."""
        return (f"{self.name} {STARTER_NOTE}",) if self.starter else ()

    @cached_property
    def _hashes(self) -> frozenset[str]:
        return frozenset(self.patients + self.images)
