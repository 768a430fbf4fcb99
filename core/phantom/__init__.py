"""The procedural pelvis behind the demo, the starter models and the tests."""

from pelvica.core.phantom.cases import dce_case, paired_case, small_field_t2_case, t2_case
from pelvica.core.phantom.pelvis import Pelvis

__all__ = ["Pelvis", "dce_case", "paired_case", "small_field_t2_case", "t2_case"]
