"""Maps the four source folders into the `pelvica` package and compiles the Cython kernels."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

FOLDERS = ("app", "core", "resources", "ui")
# Memory views are compiled once, into this module, instead of into every kernel.
CYTHON_RUNTIME = "pelvica.core._cython_runtime"
# Without errno and traps the compiler may vectorise; sums keep their order, so results are exact.
FLAGS = (
    ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math"]
)
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}


def kernel(source: Path) -> Extension:
    name = ".".join(("pelvica", *source.with_suffix("").parts))
    return Extension(name, [source.as_posix()], extra_compile_args=FLAGS)


def compiled(sources: list[Path]) -> list[Extension]:
    return cythonize(
        [Extension(CYTHON_RUNTIME, ["core/_cython_runtime.c"]), *map(kernel, sources)],
        build_dir="build/cython",
        include_path=["core"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=CYTHON_RUNTIME,
    )


if __name__ == "__main__":
    setup(
        package_dir={f"pelvica.{folder}": folder for folder in FOLDERS},
        packages=[
            f"pelvica.{package}"
            for package in find_packages(include=[f"{folder}*" for folder in FOLDERS])
        ],
        package_data={"": ["*.pyi", "*.qss", "*.json", "*.html", "icons/*", "models/*"]},
        ext_modules=compiled(sorted(Path("core").rglob("*.pyx"))),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
