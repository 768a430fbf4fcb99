"""Refusing an output that could not be written before the slow work, not after it."""

import os
from pathlib import Path

from pelvica.core.errors import InputError
from pelvica.core.io.atomic import require_free


def require_output_file(path: Path, force: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give the name of a file.")
    require_free(path, force)
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot be made in {folder}. Choose a folder that is writable.")
