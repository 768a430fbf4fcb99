"""The phantom's tissues, how each looks and enhances, and which structures they make up."""

from enum import IntEnum, auto
from typing import NamedTuple


class Tissue(IntEnum):
    AIR = 0
    SKIN = auto()
    SUBCUTANEOUS_FAT = auto()
    FAT = auto()
    FASCIA = auto()
    MUSCLE = auto()
    CORTEX = auto()
    MARROW = auto()
    CARTILAGE = auto()
    SPINAL_FLUID = auto()
    ARTERY = auto()
    VEIN = auto()
    BOWEL_WALL = auto()
    BOWEL_CONTENT = auto()
    MESORECTUM = auto()
    RECTAL_MUSCLE = auto()
    RECTAL_MUCOSA = auto()
    STOOL = auto()
    GAS = auto()
    TUMOUR = auto()
    NECROSIS = auto()
    BLADDER_WALL = auto()
    URINE = auto()
    CAPSULE = auto()
    PERIPHERAL_ZONE = auto()
    PSEUDOCAPSULE = auto()
    CENTRAL_GLAND = auto()
    URETHRA = auto()
    SEMINAL_VESICLE = auto()
    ERECTILE = auto()


class Properties(NamedTuple):
    """Typical values at 1.5 T, about which each patient varies."""

    t2_signal: float  # on a turbo spin echo, where urine is 1
    texture: float  # relative spread of that signal
    proton_density: float
    t1_s: float
    ktrans_per_min: float = 0.0
    ve: float = 0.1
    vp: float = 0.0
    delay_s: float = 3.0  # after the arteries


PROPERTIES = {
    Tissue.AIR: Properties(0.0, 0.0, 0.0, 1.0),
    Tissue.SKIN: Properties(0.30, 0.10, 0.7, 0.9, 0.04, 0.30, 0.005),
    Tissue.SUBCUTANEOUS_FAT: Properties(0.78, 0.05, 1.0, 0.30, 0.012, 0.06, 0.002),
    Tissue.FAT: Properties(0.74, 0.085, 1.0, 0.30, 0.012, 0.06, 0.002),
    Tissue.FASCIA: Properties(0.38, 0.25, 0.5, 0.8, 0.03, 0.15, 0.004),
    Tissue.MUSCLE: Properties(0.19, 0.17, 0.8, 1.0, 0.035, 0.12, 0.008),
    Tissue.CORTEX: Properties(0.07, 0.20, 0.15, 0.8),
    Tissue.MARROW: Properties(0.54, 0.12, 0.7, 0.5, 0.05, 0.10, 0.008),
    Tissue.CARTILAGE: Properties(0.27, 0.15, 0.8, 1.0, 0.01, 0.2),
    Tissue.SPINAL_FLUID: Properties(0.92, 0.10, 1.0, 3.5),
    Tissue.ARTERY: Properties(0.07, 0.20, 0.9, 1.44, 0.0, 0.1, 0.58, 0.0),
    Tissue.VEIN: Properties(0.24, 0.25, 0.9, 1.44, 1.6, 0.55, 0.03, 9.0),
    Tissue.BOWEL_WALL: Properties(0.24, 0.18, 0.8, 1.1, 0.16, 0.24, 0.015),
    Tissue.BOWEL_CONTENT: Properties(0.46, 0.42, 0.7, 1.3),
    Tissue.MESORECTUM: Properties(0.73, 0.09, 1.0, 0.32, 0.02, 0.08, 0.004),
    Tissue.RECTAL_MUSCLE: Properties(0.18, 0.14, 0.8, 1.05, 0.08, 0.30, 0.008),
    Tissue.RECTAL_MUCOSA: Properties(0.45, 0.18, 0.85, 1.2, 0.14, 0.34, 0.015),
    Tissue.STOOL: Properties(0.24, 0.45, 0.55, 0.9),
    Tissue.GAS: Properties(0.02, 0.0, 0.03, 1.0),
    Tissue.TUMOUR: Properties(0.39, 0.11, 0.85, 1.35, 0.32, 0.33, 0.03, 2.0),
    Tissue.NECROSIS: Properties(0.56, 0.18, 0.9, 1.6, 0.07, 0.45, 0.004, 6.0),
    Tissue.BLADDER_WALL: Properties(0.21, 0.12, 0.8, 1.1, 0.06, 0.36, 0.006),
    Tissue.URINE: Properties(1.0, 0.012, 1.0, 3.2),
    Tissue.CAPSULE: Properties(0.25, 0.15, 0.8, 1.2, 0.09, 0.28, 0.012),
    Tissue.PERIPHERAL_ZONE: Properties(0.60, 0.17, 0.9, 1.5, 0.10, 0.28, 0.01),
    Tissue.PSEUDOCAPSULE: Properties(0.24, 0.15, 0.85, 1.3, 0.14, 0.30, 0.012),
    Tissue.CENTRAL_GLAND: Properties(0.40, 0.26, 0.85, 1.3, 0.21, 0.36, 0.02),
    Tissue.URETHRA: Properties(0.68, 0.10, 0.9, 1.5, 0.14, 0.35, 0.015),
    Tissue.SEMINAL_VESICLE: Properties(0.66, 0.32, 0.9, 1.7, 0.06, 0.22, 0.006),
    Tissue.ERECTILE: Properties(0.58, 0.14, 0.9, 1.4, 0.09, 0.50, 0.012, 8.0),
}

FAT = (Tissue.SUBCUTANEOUS_FAT, Tissue.FAT, Tissue.MESORECTUM)
FATTY = (*FAT, Tissue.MARROW)
_TUMOUR = (Tissue.TUMOUR, Tissue.NECROSIS)
_LUMEN = (Tissue.STOOL, Tissue.GAS)
_CENTRAL_GLAND = (Tissue.PSEUDOCAPSULE, Tissue.CENTRAL_GLAND, Tissue.URETHRA)
STRUCTURES = {
    "body": tuple(Tissue)[1:],
    "bone": (Tissue.CORTEX, Tissue.MARROW),
    "bladder": (Tissue.BLADDER_WALL, Tissue.URINE),
    "rectum": (Tissue.RECTAL_MUSCLE, Tissue.RECTAL_MUCOSA, *_TUMOUR, *_LUMEN),
    "prostate": (Tissue.CAPSULE, Tissue.PERIPHERAL_ZONE, *_CENTRAL_GLAND),
    "central_gland": _CENTRAL_GLAND,
    "tumour": _TUMOUR,
    "lumen": _LUMEN,
    "artery": (Tissue.ARTERY,),
}
