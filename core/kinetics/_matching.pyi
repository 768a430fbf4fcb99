from pelvica.core.imaging.arrays import Floats

def match_curves(
    curves: Floats,
    shapes: Floats,
    extras: Floats,
    products: Floats,
    extra_limit: float,
    out: Floats,
    start: int,
    stop: int,
) -> None: ...
