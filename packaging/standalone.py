"""Builds dist/pelvica, a folder that runs without Python, from pinned versions.

uv run --no-project python packaging/standalone.py
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent.absolute()
ROOT = HERE.parent
WORK = ROOT / "build" / "standalone"
PYTHON = WORK / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=WORK)


def main() -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    run("uv", "venv", "--clear", "--python", sys.executable, WORK / "venv")
    pinned = ("--constraints", HERE / "constraints.txt", "--reinstall-package", "pelvica")
    run("uv", "pip", "install", "--python", PYTHON, *pinned, ROOT)
    run(PYTHON, HERE / "licences.py", WORK / "THIRD-PARTY-LICENCES.txt")
    run("uv", "pip", "install", "--python", PYTHON, *pinned[:2], "pyinstaller")
    places = ("--distpath", ROOT / "dist", "--workpath", WORK / "work")
    run(
        PYTHON,
        "-m",
        "PyInstaller",
        "--noconfirm",
        "--log-level",
        "WARN",
        *places,
        HERE / "pelvica.spec",
    )


if __name__ == "__main__":
    main()
