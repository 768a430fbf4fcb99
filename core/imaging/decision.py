"""What every pipeline's `decide` takes from the user, and what it gives back."""

from dataclasses import dataclass

from pelvica.core.imaging.arrays import Triple
from pelvica.core.imaging.structure import Structure


@dataclass(frozen=True)
class Points:
    """The user's hints, in patient coordinates."""

    inside_mm: tuple[Triple, ...] = ()
    outside_mm: tuple[Triple, ...] = ()
    boundary_mm: tuple[Triple, ...] = ()


NO_POINTS = Points()


@dataclass(frozen=True)
class Decision:
    """Structures on the series' stored grid. One that was not found has an empty mask."""

    structures: tuple[Structure, ...]
    notes: tuple[str, ...] = ()  # for the user: why none was found, or what is unusual

    @property
    def found(self) -> bool:
        return any(structure.mask.any() for structure in self.structures)
