"""ITK-SNAP's label descriptions: a text file of values, colours and names."""

import re
from collections.abc import Sequence
from pathlib import Path

from pelvica.core.imaging.anatomy import colour_of
from pelvica.core.imaging.structure import Structure
from pelvica.core.io.atomic import atomic_output
from pelvica.core.io.contours.contour_set import from_rgb, to_rgb
from pelvica.core.io.raster.files import raster_stem
from pelvica.core.io.refusal import UnreadableError, reading, require_same

SUFFIXES = (".label", ".txt")
Descriptions = dict[int, tuple[str, str]]  # name and colour, by label value

_HEADING = "# ITK-SnAP Label Description File\n# IDX   -R-  -G-  -B-  -A--  VIS MSH  LABEL\n"
_LINE = re.compile(r'(\d+)\s+(\d+)\s+(\d+)\s+(\d+)\s+[\d.,]+\s+\d\s+\d\s+["“](.*)["”]')


def read_descriptions(path: Path) -> Descriptions:
    descriptions = {}
    with reading(path, "an ITK-SNAP label description in UTF-8"):
        for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
            if found := _LINE.fullmatch(line.strip()):
                colour = from_rgb([int(part) for part in found.group(2, 3, 4)])
                descriptions[int(found[1])] = found[5].strip(), colour
            elif line.strip() and not line.lstrip().startswith("#"):
                raise UnreadableError(
                    f"line {number} is not an ITK-SNAP label description",
                    'Write it like: 1 255 0 0 1 1 1 "Prostate"',
                )
        if not descriptions:
            raise UnreadableError("describes no labels", "Save it from ITK-SNAP again")
    return descriptions


def descriptions_beside(label_map: Path) -> Path | None:
    """The label description that shares a label map's name, if there is one."""
    endings = (".label", ".label.txt", ".labels.txt", "_labels.txt", ".txt")
    for path in (label_map.with_name(raster_stem(label_map) + ending) for ending in endings):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as text:
                start = text.read(4096)
            if path.suffix == ".label" or "itk-snap" in start.lower() or _LINE.search(start):
                return path
    return None


def write_descriptions(structures: Sequence[Structure], path: Path) -> None:
    # The format has no way to escape a quotation mark or a line break.
    expected = {
        each.label: (" ".join(each.name.replace('"', "'").split()), colour_of(each).lower())
        for each in structures
    }
    lines = [_HEADING, '    0     0    0    0        0  0  0    "Clear Label"\n']
    for label, (name, colour) in sorted(expected.items()):
        red, green, blue = to_rgb(colour)
        lines.append(f'{label:5} {red:5} {green:4} {blue:4}        1  1  1    "{name}"\n')
    with atomic_output(path) as draft:
        draft.write_text("".join(lines), encoding="utf-8")
        require_same(expected.items() <= read_descriptions(draft).items(), path)
