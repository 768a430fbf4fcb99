"""What a trained model says about itself, whichever pipeline it drives."""

from __future__ import annotations

import hashlib
import secrets
from dataclasses import dataclass, field
from enum import StrEnum

from pelvica.core.imaging.structure import Origin, Source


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

    def patient_hash(self, patient: str) -> str:
        return hashlib.sha256(f"{self.salt}:{patient}".encode()).hexdigest()[:24]

    def has_seen(self, patient: str) -> bool:
        return self.patient_hash(patient) in self.patients

    def origin(self, confidence: float | None) -> Origin:
        return Origin(Source.AUTOMATIC, self.name, self.starter, confidence)
