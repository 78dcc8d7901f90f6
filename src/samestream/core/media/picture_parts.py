"""This module decides how large a picture is shown to a model, and where a long one is cut into parts."""

import math
from typing import NamedTuple, TypeAlias

MAX_SIDE_PIXELS = 1280
MIN_LEGIBLE_PIXELS = 540  # A phone's screenshot can still be read when it is this wide.
OVERLAP_PIXELS = 60  # Neighbouring parts share this much, so that each line of text is whole in one of them.
MAX_PARTS = 60  # A picture that would have more parts is made smaller.
MAX_PICTURES_AT_ONCE = 8  # A message or a result shows at most this many parts or pages of one file.
PICTURE_TOKENS = 1500  # A picture is taken to cost this much.

Box: TypeAlias = tuple[int, int, int, int]  # These are the left, top, right and bottom edges.


class Layout(NamedTuple):
    """The size to which a picture is scaled, and the parts of the scaled picture in reading order."""

    size: tuple[int, int]
    boxes: list[Box]


def lay_out(width: int, height: int) -> Layout:
    """Fit a picture into one square. If that would make it too narrow to read, cut it along its length instead."""
    across, length = sorted((width, height))
    stride = MAX_SIDE_PIXELS - OVERLAP_PIXELS
    scale = min(MAX_SIDE_PIXELS / length, 1)
    if round(across * scale) < min(across, MIN_LEGIBLE_PIXELS):
        scale = min(MAX_SIDE_PIXELS / across, MAX_PARTS * stride / length, 1)
    across = max(round(across * scale), 1)
    length = max(round(length * scale), 1)

    part_count = max(math.ceil((length - OVERLAP_PIXELS) / stride), 1)
    spans = [(part * stride, min(part * stride + MAX_SIDE_PIXELS, length)) for part in range(part_count)]
    if height >= width:
        return Layout((across, length), [(0, start, across, end) for start, end in spans])
    return Layout((length, across), [(start, 0, end, across) for start, end in spans])


def pictures_that_fit(tokens: int) -> int:
    """Return how many pictures of one file are shown where that many tokens are free. The first always is."""
    return min(max(tokens // PICTURE_TOKENS, 1), MAX_PICTURES_AT_ONCE)
