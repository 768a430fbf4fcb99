# PyInstaller's recipe; packaging/standalone.py runs it. Only the Linux build has been tried.
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from pelvica import resources

here, work, folder = Path(SPECPATH), Path.cwd(), Path(DISTPATH) / "pelvica"
packages = [f"pelvica.{name}" for name in ("app", "core", "resources", "ui")]

icon = QImage(256, 256, QImage.Format.Format_ARGB32)
icon.fill(0)
with QPainter(icon) as painter:
    QSvgRenderer(str(resources.ICONS / "pelvica.svg")).render(painter)
icon_path = str(work / "pelvica.png")
icon.save(icon_path)

analysis = Analysis(
    [str(here / "entry.py")],
    # Commands, features and kernels are imported by name.
    hiddenimports=[
        *(module for package in packages for module in collect_submodules(package)),
        "vtkmodules.vtkRenderingOpenGL2",
        "matplotlib.backends.backend_pdf",
        # pydicom finds its decoders by name.
        *collect_submodules("pydicom.pixels"),
        "gdcm",
        "jpeg_ls",
        "PIL.Image",
    ],
    datas=[
        *(file for package in packages for file in collect_data_files(package)),
        *collect_data_files("highdicom"),
        *collect_data_files("_gdcm"),
        *copy_metadata("pelvica"),
    ],
    # readline is under the GPL; only the Python interface needs SimpleITK.
    excludes=["readline", "tkinter", "SimpleITK", "pelvica.core.api"],
    hooksconfig={"matplotlib": {"backends": ["pdf"]}},
)
# The system's OpenGL driver needs the system's own copies of these, which may be newer than ours.
from_the_system = "libstdc++", "libgcc_s", "libgbm"
analysis.binaries = [each for each in analysis.binaries if not each[0].startswith(from_the_system)]


def program(name, console):
    archive = PYZ(analysis.pure)
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon_path)


# Windows and macOS need one program for the terminal and another for the desktop.
programs = [program("pelvica", console=True)]
if sys.platform != "linux":
    programs.append(program("pelvica-window", console=False))
collected = COLLECT(*programs, analysis.binaries, analysis.datas, name="pelvica")

for file in (here.parent / "LICENSE", work / "THIRD-PARTY-LICENCES.txt"):
    shutil.copy(file, folder)
shutil.copytree(here.parent / "docs", folder / "docs")
if sys.platform == "linux":
    for file in (here / "add-to-menu", here / "pelvica.desktop", icon_path):
        shutil.copy(file, folder)
if sys.platform == "darwin":
    BUNDLE(
        collected,
        name="Pelvica.app",
        icon=icon_path,
        info_plist={"CFBundleExecutable": "pelvica-window", "NSHighResolutionCapable": True},
    )
