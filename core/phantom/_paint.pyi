from pelvica.core.imaging.arrays import Array, Floats, Ints

def paint_tiles(
    corners_mm: Floats,
    tile_zyx: Ints,
    parts: Array,
    segments: Array,
    layers: Array,
    noise: Floats,
    edge_mm: float,
    tissues: Ints,
    fields: Floats,
    start: int,
    stop: int,
) -> None: ...
