from pelvica.core.imaging.arrays import Floats, Ints

def warp(
    values: Floats,
    field: Floats,
    to_field: Floats,
    to_source: Floats,
    vector_to_source: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None: ...
def pool_forces(
    fixed: Floats,
    moving: Floats,
    field: Floats,
    to_field: Floats,
    to_source: Floats,
    vector_to_source: Floats,
    cell_zyx: Ints,
    forces: Floats,
    start: int,
    stop: int,
) -> None: ...
def describe_gradients(
    gradient: Floats, noise: float, out: Floats, start: int, stop: int
) -> None: ...
