"""A zip of one JSON header and .npy arrays, for models and workspaces. It never holds a pickle."""

import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from pelvica.core.imaging.arrays import Array
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.limits import require_memory, require_size
from pelvica.core.io.refusal import UnreadableError, reading, require_same

_HEADER = "header.json"
_KIND = "a file that Pelvica saved"


@dataclass(frozen=True, eq=False)
class Archive:
    header: dict[str, Any]
    arrays: Mapping[str, Array]  # each is unpacked when asked for


def write_archive(path: Path, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    with atomic_output(path) as draft:
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as packed:
            with packed.open(_HEADER, "w") as member:
                member.write(json.dumps(header, indent=1).encode())
            for name, array in arrays.items():
                with packed.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array(member, np.asarray(array), (1, 0), allow_pickle=False)
        with zipfile.ZipFile(draft) as packed:
            require_same(packed.testzip() is None, path)


def read_archive(path: Path) -> Archive:
    with reading(path, _KIND):
        require_memory(Path(path).stat().st_size)
        arrays = _PackedArrays(path, Path(path).read_bytes())
        header = json.loads(arrays.packed.read(_HEADER))
        if not isinstance(header, dict):
            raise ValueError("the header must be an object")
    return Archive(header, arrays)


class _PackedArrays(Mapping[str, Array]):
    """Keeps the packed bytes, so that the file may be replaced while its arrays are in use."""

    def __init__(self, path: Path, content: bytes) -> None:
        self._path, self._content = path, content
        self.packed = zipfile.ZipFile(BytesIO(content))
        members = self.packed.infolist()
        require_size(sum(member.file_size for member in members))
        require_unencrypted(self.packed)
        self._members = {m.filename[:-4]: m for m in members if m.filename.endswith(".npy")}

    def __getitem__(self, name: str) -> Array:
        member = self._members[name]
        with reading(self._path, _KIND), self.packed.open(member) as stream:
            require_memory(member.file_size)
            npy.read_magic(stream)
            shape, _, dtype = npy.read_array_header_1_0(stream)
            if math.prod(shape) * dtype.itemsize != member.file_size - stream.tell():
                raise ValueError("an array's size differs from its header's")
            stream.seek(0)
            return npy.read_array(stream, allow_pickle=False)

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __reduce__(self) -> tuple[type, tuple[Path, bytes]]:
        return type(self), (self._path, self._content)


def require_unencrypted(packed: zipfile.ZipFile) -> None:
    if any(member.flag_bits & 1 for member in packed.infolist()):
        raise UnreadableError("is encrypted", "Unpack it with its password first")
