"""One patient's visit."""

from dataclasses import dataclass, field

from pelvica.core.imaging.series import Series
from pelvica.core.imaging.structure import Structure


@dataclass(frozen=True, eq=False)
class Case:
    """Loaded series, and the structures that name them by `series_id`."""

    id: str
    patient: str = field(repr=False)  # equal for one patient's visits; folds are split by it
    series: tuple[Series, ...]
    structures: tuple[Structure, ...] = ()

    def structures_on(self, series: Series) -> tuple[Structure, ...]:
        return tuple(each for each in self.structures if each.series_id == series.info.id)
