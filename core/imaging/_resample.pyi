from pelvica.core.imaging.arrays import Array, Floats

def sample_points(
    values: Floats, index_xyz: Floats, out: Floats, start: int, stop: int
) -> None: ...
def resample_linear(
    values: Floats, to_source: Floats, out: Floats, clamp: bool, start: int, stop: int
) -> None: ...
def resample_nearest(
    values: Array, to_source: Floats, out: Array, start: int, stop: int
) -> None: ...
