"""Loading a 512 × 512 × 52 × 25 DCE beside SimpleITK: `python -m tests.benchmarks.loading`."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from pelvica.core.imaging.grid import Grid
from pelvica.core.io.images import write_series
from pelvica.core.io.study import load_series, scan
from tests.benchmarks.timing import report, seconds
from tests.core.io.scanner import clock, compress_as_jpeg, write_classic

SLICES, FRAMES = 52, 25
# Scanners write about a hundred more attributes than the tests' stand-in does.
PRIVATE = {0x00210010: ("LO", "PADDING"), **{0x00211000 + n: ("DS", n) for n in range(100)}}
OURS = "from pelvica.core.io.study import load_series; import sys"
THEIRS = (
    "import SimpleITK as s, sys; s.ProcessObject.SetGlobalWarningDisplay(False);"
    "s.ReadImage(s.ImageSeriesReader.GetGDCMSeriesFileNames(sys.argv[1]))"
)
PEAK = "import pathlib; print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1])"


def write_dce(folder: Path, side: int, frames: int, compressed: bool = False) -> Path:
    """Patches copies of one file, which is much faster than writing each with pydicom."""
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    image = 400 * (x * x + 2 * y * y < 0.8) + np.random.default_rng(0).rayleigh(12, (side, side))
    marks = {
        "SOPInstanceUID": "2.25.777777",
        "InstanceNumber": "888888",
        "AcquisitionTime": clock(1),
        "ImagePositionPatient": [0, 0, "999999"],
    }
    pixels, grid = image.astype(np.uint16)[None, None], Grid((side, side, 1))
    (path,) = write_classic(folder, pixels, lambda *_: marks | PRIVATE, grid).values()
    if compressed:
        compress_as_jpeg(path)
    header, body = path.read_bytes().split(b"\xe0\x7f\x10\x00", 1)
    path.unlink()
    for number in range(frames * SLICES):
        frame, z = divmod(number, SLICES)
        own = header.replace(b"2.25.777777", b"2.25.%d" % (100_000 + number))
        own = own.replace(b"888888", b"%6d" % number).replace(b"\\999999", b"\\%6d" % (2 * z))
        own = own.replace(clock(1).encode(), clock(9.5 * frame).encode())
        (folder / f"{number}.dcm").write_bytes(own + b"\xe0\x7f\x10\x00" + body)
    return folder


def itk_series(folder: Path) -> sitk.Image:
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


def python(code: str, folder: Path) -> str:
    return subprocess.check_output([sys.executable, "-c", code, folder], text=True)


def compare(what: str, ours, theirs, repeats: int = 3) -> None:
    report(
        what, np.median(seconds(ours, repeats)), "SimpleITK", np.median(seconds(theirs, repeats))
    )


def main(root: Path) -> None:
    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    plain, load = write_dce(root / "plain", 512, FRAMES), f"{OURS}; load_series(sys.argv[1])"
    series = load_series(plain)
    assert series.pixels.shape == (FRAMES, SLICES, 512, 512)
    compare("1,300 files, scan and read", lambda: load_series(plain), lambda: itk_series(plain))
    compare("the same, whole process", lambda: python(load, plain), lambda: python(THEIRS, plain))
    idle, peak = (1024 * int(python(f"{code}; {PEAK}", plain).split()[0]) for code in (OURS, load))
    print(f"peak memory above idle: {(peak - idle) / series.pixels.nbytes:.2f}× the pixels")

    packed = write_dce(root / "jpeg", 512, 5, compressed=True)
    compare("260 files, lossless JPEG", lambda: load_series(packed), lambda: itk_series(packed))
    nifti = root / "dce.nii.gz"
    write_series(load_series(packed), nifti)
    compare("5 frames as .nii.gz", lambda: load_series(nifti), lambda: sitk.ReadImage(nifti))

    for frames in (FRAMES, 10 * FRAMES):
        folder = write_dce(root / str(frames), 16, frames)
        report(f"scan of {frames * SLICES:,} files", np.median(seconds(partial(scan, folder), 3)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
