"""Writes the licence of every installed package to one file, and fails if any is under the GPL."""

import re
import sys
from importlib.metadata import Distribution, distributions
from pathlib import Path

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_COPYLEFT = re.compile(r"\bA?GPL|GNU (Affero )?General Public")


def licence_name(package: Distribution) -> str:
    metadata = package.metadata
    classifiers = metadata.get_all("Classifier") or []
    classified = [each.rpartition(":: ")[2] for each in classifiers if each.startswith("License")]
    stated = metadata.get_all("License-Expression") or classified or metadata.get_all("License")
    return " OR ".join(stated or ["see its text"]).splitlines()[0]


def licence_texts(package: Distribution) -> list[str]:
    files = (file for file in package.files or [] if _LICENCE_FILE.search(file.as_posix()))
    return [file.read_text() for file in files if file.suffix not in (".py", ".pyc")]


def main(output: Path) -> None:
    packages = sorted(distributions(), key=lambda package: package.name.lower())
    titles = [f"{each.name} {each.version}: {licence_name(each)}" for each in packages]
    for title in titles:
        if all(map(_COPYLEFT.search, title.split(" OR "))):
            sys.exit(f"{title} cannot be shipped.")
    sections = (
        "\n\n".join(["=" * 100, title, *licence_texts(package)])
        for title, package in zip(titles, packages, strict=True)
    )
    output.write_text("\n".join([*titles, "", *sections]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
