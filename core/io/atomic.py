"""Output that appears whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pelvica.core.errors import InputError


def require_free(path: Path, force: bool) -> None:
    """Refuse to replace anything unasked. An empty folder counts as free."""
    taken = any(path.iterdir()) if path.is_dir() else path.exists()
    if taken and not force:
        raise InputError(f"{path}: already exists. Choose another name, or add --force.")


def require_not_source(path: Path, sources: Iterable[Path]) -> None:
    if path.exists() and any(source.exists() and path.samefile(source) for source in sources):
        raise InputError(f"{path}: is a source file, which is never changed. Choose another name.")


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """Yields a path of the same name at which to make a file or folder; success moves it in place.

    In a folder that exists already, only entries of the same name are replaced.
    """
    target = Path(path).resolve()
    nearest = next(folder for folder in target.parents if folder.exists())
    try:
        scratch = Path(tempfile.mkdtemp(prefix=".pelvica-", dir=nearest))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    try:
        draft = scratch / "new" / Path(path).absolute().name
        draft.parent.mkdir()
        yield draft
        if target.exists() and target.is_dir() != draft.is_dir():
            kind = "folder" if target.is_dir() else "file"
            raise InputError(f"{path}: is an existing {kind}. Choose another name.")
        _flush(draft)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.is_dir():
            _merge(draft, target, scratch / "old")
        else:
            draft.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _flush(draft: Path) -> None:
    for file in draft.rglob("*") if draft.is_dir() else [draft]:
        if file.is_file():
            with file.open("rb+") as stream:
                os.fsync(stream.fileno())


def _merge(draft: Path, target: Path, discarded: Path) -> None:
    discarded.mkdir()
    for entry in sorted(draft.iterdir()):
        if (target / entry.name).is_dir():
            (target / entry.name).replace(discarded / entry.name)
        entry.replace(target / entry.name)
