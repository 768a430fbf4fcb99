"""Tables for spreadsheets and for the terminal."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pelvica.core.imaging.metrics import METRIC_NAMES, Figures
from pelvica.core.io.atomic import atomic_output

Cell = str | float | None
Row = Sequence[Cell]

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(path: Path, rows: Iterable[Row]) -> None:
    """Atomically, with the mark by which Excel knows UTF-8. No text can act as a formula."""
    with atomic_output(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([_inert(cell) for cell in row] for row in rows)


def figure_rows(corner: str, figures: Mapping[str, Figures]) -> list[Row]:
    """A header, then a row for each name, with a column for each metric that any of them has."""
    metrics = [key for key in METRIC_NAMES if any(key in each for each in figures.values())]
    return [
        [corner, *(METRIC_NAMES[key] for key in metrics)],
        *([name, *map(each.get, metrics)] for name, each in figures.items()),
    ]


def text_table(rows: Sequence[Row]) -> str:
    """Aligned columns: the first to the left, the others to the right."""
    cells = [[shown(cell) for cell in row] for row in rows]
    first, *others = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in cells
    )


def shown(cell: Cell) -> str:
    """A cell as people read it: three decimals below 1, and fewer as a figure grows."""
    if not isinstance(cell, float):
        return "–" if cell is None else str(cell)
    return f"{cell:.{3 - sum(abs(cell) > limit for limit in (1, 10, 1000))}f}"


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
