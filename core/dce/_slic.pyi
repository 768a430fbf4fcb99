from pelvica.core.imaging.arrays import Floats, Ints

TILE: int
MAX_CHANNELS: int

def assign_layer(
    features: Floats,
    centres: Floats,
    step_zyx: Floats,
    reach_zyx: Floats,
    labels: Ints,
    sums: Floats,
    z0: int,
) -> None: ...
