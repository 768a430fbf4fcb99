from pelvica.core.imaging.arrays import Floats, Ints

def add_scores(
    rows: Floats,
    roots: Ints,
    classes: Ints,
    feature: Ints,
    value: Floats,
    children: Ints,
    scores: Floats,
    start: int,
    stop: int,
) -> None: ...
