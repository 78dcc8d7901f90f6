"""This module decides how large a picture is shown to a model, and where a long one is cut into parts."""

from typing import TypeAlias

MAX_SIDE_PIXELS = 1280
MIN_LEGIBLE_PIXELS = 540  # A phone's screenshot can still be read when it is this wide.
OVERLAP_PIXELS = 60  # Neighbouring parts share this much, so that each line of text is whole in one of them.
STRIDE_PIXELS = MAX_SIDE_PIXELS - OVERLAP_PIXELS
MAX_PARTS = 60  # A picture that would have more parts is made smaller.
MAX_PICTURES_AT_ONCE = 8  # A message or a result shows at most this many parts or pages of one file.
PICTURE_TOKENS = 1500  # A picture is taken to cost this much.

Box: TypeAlias = tuple[int, int, int, int]  # These are the left, top, right and bottom edges.


def scaled_size(width: int, height: int) -> tuple[int, int]:
    """Fit a picture into one square. If that would make it too narrow to read, fit only its shorter side."""
    across, length = sorted((width, height))
    scale = min(MAX_SIDE_PIXELS / length, 1)
    if across * scale < min(across, MIN_LEGIBLE_PIXELS):
        scale = min(MAX_SIDE_PIXELS / across, MAX_PARTS * STRIDE_PIXELS / length, 1)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def parts_of(width: int, height: int) -> list[Box]:
    """Cut a scaled picture along its length into parts that each fit the square, in reading order."""
    length = max(width, height)
    starts = range(0, max(length - OVERLAP_PIXELS, 1), STRIDE_PIXELS)
    spans = [(start, min(start + MAX_SIDE_PIXELS, length)) for start in starts]
    if height >= width:
        return [(0, start, width, end) for start, end in spans]
    return [(start, 0, end, height) for start, end in spans]


def pictures_that_fit(tokens: int) -> int:
    """Return how many pictures of one file are shown where that many tokens are free. The first always is."""
    return min(max(tokens // PICTURE_TOKENS, 1), MAX_PICTURES_AT_ONCE)
