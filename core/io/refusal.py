"""How a reader's failure becomes one line that names the file, the cause and the remedy."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from isal import isal_zlib

from pelvica.core.errors import InputError

COPY_AGAIN = "Copy or export it again"
# What parsing raises when a field is missing, of the wrong kind or out of range.
_MALFORMED: tuple[type[Exception], ...] = (
    ArithmeticError,
    AttributeError,
    cast(type[Exception], isal_zlib.error),  # its stub declares an instance
    LookupError,
    NotImplementedError,
    RecursionError,
    TypeError,
    ValueError,
    struct.error,
    zipfile.BadZipFile,
    zlib.error,
)


class UnreadableError(Exception):
    """A cause and a remedy, from code that does not know which file it is looking at."""

    def __init__(self, cause: str, remedy: str = COPY_AGAIN) -> None:
        super().__init__(f"{cause}. {remedy}.")


@contextmanager
def reading(subject: Path | str, kind: str) -> Iterator[None]:
    """Turns whatever bad content raises into an InputError about `subject`, a file of `kind`.

    A library's own message is left out, as it may quote a patient's details.
    """
    damaged = f"{subject}: is damaged, or is not {kind}. {COPY_AGAIN}."
    try:
        yield
    except UnreadableError as error:
        raise InputError(f"{subject}: {error}") from error
    except EOFError as error:
        raise InputError(f"{subject}: is cut short (truncated). {COPY_AGAIN}.") from error
    except MemoryError as error:
        raise InputError(f"{subject}: does not fit in memory. Close other programs.") from error
    except FileNotFoundError as error:
        missing = error.filename or subject
        raise InputError(
            f"{missing}: not found: no such file or folder. Check the path."
        ) from error
    except OSError as error:
        if error.errno is None:
            raise InputError(damaged) from error
        raise InputError(f"{subject}: {error.strerror}. Check the path and permissions.") from error
    except _MALFORMED as error:
        raise InputError(damaged) from error


def require_same(read_back_equal: bool, path: Path) -> None:
    """The last step of every export."""
    if not read_back_equal:
        raise InputError(
            f"{path}: did not read back as written, so it was not saved. "
            "Check the disk, or choose another format."
        )
