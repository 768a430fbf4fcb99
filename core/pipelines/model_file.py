"""Model files: an archive of arrays and JSON, which can hold no code."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from pelvica.core.errors import InputError
from pelvica.core.imaging.model_card import Method, ModelCard
from pelvica.core.io.archive import Archive, read_archive, write_archive
from pelvica.core.pipelines.kinds import TAKES, Model, pipeline_of

SUFFIX = ".pelvica"
FORMAT = "pelvica-model"
VERSION = 1

_DAMAGE = (KeyError, IndexError, TypeError, ValueError, AttributeError)


def save_model(model: Model, path: Path | str) -> None:
    header, arrays = model.to_arrays()
    contents = {"format": FORMAT, "version": VERSION, "card": asdict(model.card), "model": header}
    write_archive(Path(path), contents, arrays)


def read_model(path: Path) -> Model:
    archive = _open(path)
    try:
        card = _card(archive.header["card"])
        kind = pipeline_of(card.pipeline).Model
        model: Model = kind.from_arrays(card, archive.header["model"], archive.arrays)
    except _DAMAGE as error:
        raise _damaged(path, error) from error
    return model


def read_card(path: Path) -> ModelCard:
    """A model's description, without its arrays or its pipeline's code."""
    try:
        return _card(_open(path).header["card"])
    except _DAMAGE as error:
        raise _damaged(path, error) from error


def _open(path: Path) -> Archive:
    archive = read_archive(path)
    if archive.header.get("format") != FORMAT:
        raise InputError(f"{path}: not a Pelvica model. Make one with `pelvica train`.")
    if (version := archive.header.get("version")) != VERSION:
        raise InputError(
            f"{path}: the model has format {version}, and this Pelvica reads format {VERSION}. "
            "Update Pelvica."
        )
    return archive


def _card(fields: dict[str, Any]) -> ModelCard:
    if fields["pipeline"] not in TAKES:
        raise ValueError(f"unknown pipeline {fields['pipeline']!r}")
    return ModelCard(
        name=str(fields["name"]),
        pipeline=fields["pipeline"],
        labels={name: int(value) for name, value in fields["labels"].items()},
        method=Method(fields["method"]),
        starter=bool(fields["starter"]),
        credit=str(fields["credit"]),
        accuracy={name: float(dice) for name, dice in fields["accuracy"].items()},
        accuracy_method=str(fields["accuracy_method"]),
        salt=str(fields["salt"]),
        patients=tuple(fields["patients"]),
        images=tuple(fields["images"]),
    )


def _damaged(path: Path, error: Exception) -> InputError:
    cause = f"{error} is missing" if isinstance(error, KeyError) else error
    return InputError(f"{path}: the model is damaged ({cause}). Copy it again, or train it anew.")
