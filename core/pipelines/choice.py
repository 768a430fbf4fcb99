"""Finding a model by name or path, and choosing the one that suits an image."""

from functools import lru_cache
from pathlib import Path

from pelvica import resources
from pelvica.core.errors import InputError
from pelvica.core.imaging.series import Role, SeriesInfo
from pelvica.core.pipelines.kinds import Model
from pelvica.core.pipelines.model_file import SUFFIX, read_model
from pelvica.core.pipelines.shelf import Shelf

BUNDLED = {
    Role.SMALL_FIELD_T2: "prostate",
    Role.LARGE_FIELD_T2: "pelvis-starter",
    Role.DCE: "rectal-starter",
}
BUNDLED_FOLDER = Path(resources.__file__).with_name("models")


def model_path(name_or_path: Path | str) -> Path:
    """The file of a bundled model's name, or of a path."""
    if isinstance(name_or_path, str) and name_or_path in BUNDLED.values():
        return BUNDLED_FOLDER / f"{name_or_path}{SUFFIX}"
    if not Path(name_or_path).is_file():
        names = ", ".join(BUNDLED.values())
        raise InputError(f"{name_or_path}: no such model. Give a model file, or one of {names}.")
    return Path(name_or_path)


def load_model(name_or_path: Path | str) -> Model:
    """A bundled model by name, or a model file. The last few stay in memory."""
    path = model_path(name_or_path)
    status = path.stat()
    return _read_once(path, (status.st_ino, status.st_size, status.st_mtime_ns))


def path_in_use(role: Role, shelf: Shelf | None = None) -> Path | None:
    """Of the model that a workspace has adopted for such series, or else of the bundled one."""
    adopted = shelf.adopted(role) if shelf else None
    return adopted or (model_path(BUNDLED[role]) if role in BUNDLED else None)


def model_for(info: SeriesInfo, shelf: Shelf | None = None) -> Model | None:
    path = path_in_use(info.role, shelf)
    return load_model(path) if path else None


@lru_cache(maxsize=4)
def _read_once(path: Path, _edition: tuple[int, ...]) -> Model:
    return read_model(path)
