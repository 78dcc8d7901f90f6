"""This module decides for how long after a picture the talk stays with a model that can see."""

from samestream.core import entries as e
from samestream.core.fold import Bench

VISION_TURNS = 3  # After a picture, the talk stays for this many turns with a model that can see.


def needs_vision(bench: Bench) -> bool:
    """Return whether a message of this visit brought a picture in the latest turns, so that the model should see."""
    turn_count = 0
    for row in reversed(bench.rows):
        entry = row.entry
        if entry.kind == "turn":
            turn_count += 1
        if turn_count == VISION_TURNS:
            break
        if not isinstance(entry.body, e.Message) or entry.visit != bench.view.visit:
            continue
        if any(file.picture for file in entry.body.files):
            return True
    return False
