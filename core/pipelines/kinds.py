"""The two kinds of model. Each one's code is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol

from pelvica.core.imaging.arrays import Array
from pelvica.core.imaging.model_card import ModelCard
from pelvica.core.imaging.series import SeriesInfo

SHAPE, DCE = "shape", "dce"
TAKES = {SHAPE: "a 3D T2 scan", DCE: "a DCE time series"}


class Model(Protocol):
    """A trained model of either kind."""

    @property
    def card(self) -> ModelCard: ...

    def to_arrays(self) -> tuple[dict[str, Any], Mapping[str, Array]]: ...


def kind_for(info: SeriesInfo) -> str:
    return DCE if info.is_dynamic else SHAPE


def pipeline_of(kind: str) -> ModuleType:
    """The module with that kind's `Model`, `Settings`, `analyse`, `decide` and `scores`."""
    return import_module(f"pelvica.core.{kind}.pipeline")


def training_of(kind: str) -> ModuleType:
    """The module with that kind's `prepare`, `fit` and `extend`."""
    return import_module(f"pelvica.core.{kind}.training")
