from pelvica.core.imaging.arrays import Floats

def convolve_slices(
    source: Floats,
    out: Floats,
    taps_z: Floats,
    taps_y: Floats,
    taps_x: Floats,
    start: int,
    stop: int,
) -> None: ...
def spread_squared_distance(squared: Floats, step: float, start: int, stop: int) -> None: ...
