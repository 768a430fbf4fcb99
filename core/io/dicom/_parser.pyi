class Parser:
    top: dict[str, bytes]
    shared: dict[str, bytes]
    per_frame: list[dict[str, bytes]]
    pixel_start: int
    pixel_length: int

    def __init__(self, content: bytes, wanted: dict[int, str]) -> None: ...
    def read_meta(self, at: int) -> int: ...
    def read_data_set(self, at: int, big_endian: bool) -> None: ...
