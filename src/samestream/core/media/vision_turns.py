"""This module decides for how long after a picture the talk stays with a model that can see."""

from samestream.core import entries as e
from samestream.core.fold import Bench

VISION_TURNS = 3  # After a picture, the talk stays for this many turns with a model that can see.


def needs_vision(bench: Bench) -> bool:
    """Return whether a message or a tool brought a picture in this visit's latest turns, so the model should see."""
    turn_count = 0
    for row in reversed(bench.rows):
        entry = row.entry
        if entry.kind == "turn":
            turn_count += 1
        if turn_count == VISION_TURNS:
            break
        if entry.visit == bench.view.visit and _has_picture(entry):
            return True
    return False


def _has_picture(entry: e.Entry) -> bool:
    match entry.body:
        case e.Message(files=files):
            return any(file.picture for file in files)
        case e.ToolResult(pictures=pictures):
            return bool(pictures)
    return False
