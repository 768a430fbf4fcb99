"""Sizes that are refused from the headers, before anything is allocated."""

from pathlib import Path

from pelvica.core.imaging.structure import MAX_STRUCTURES
from pelvica.core.io.refusal import UnreadableError

GIB = 2**30
MAX_BYTES = 8 * GIB
MAX_FRAMES = 2000
_ALWAYS_FITS_BYTES = 2**25
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_size(byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise UnreadableError(
            f"unpacks to {byte_count / GIB:,.1f} GiB, over the limit of {MAX_BYTES // GIB} GiB",
            "Crop it or export a part",
        )


def require_memory(byte_count: int) -> None:
    """Called just before allocating, since what is free changes."""
    require_size(byte_count)
    if byte_count > _ALWAYS_FITS_BYTES and byte_count > (free := free_memory_bytes()):
        raise UnreadableError(
            f"needs {byte_count / GIB:.1f} GiB of memory, and {free / GIB:.1f} GiB is free",
            "Close other studies or programs",
        )


def require_frames(count: int) -> None:
    if count > MAX_FRAMES:
        raise UnreadableError(
            f"has {count:,} frames, over the limit of {MAX_FRAMES:,}", "Export fewer frames"
        )


def require_structures(count: int) -> None:
    if count > MAX_STRUCTURES:
        raise UnreadableError(
            f"has {count:,} structures, over the limit of {MAX_STRUCTURES}",
            "Check that it holds contours and not an image, or export fewer",
        )


def free_memory_bytes() -> int:
    import psutil

    free = int(psutil.virtual_memory().available)
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    if limit.isdecimal():
        return min(free, int(limit) - int(psutil.Process().memory_info().rss))
    return free
