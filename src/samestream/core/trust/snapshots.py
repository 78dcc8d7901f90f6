"""This module makes and reads a snapshot: the YAML file that tells the next visit what this one was about."""

from collections.abc import Sequence
from datetime import date

from samestream.core.memory.note_format import is_list_item
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.timestamps import to_iso_time
from samestream.core.trust import audiences
from samestream.core.trust.visits import VisitState

MAX_ITEM_CHARS = 300
# A model is not shown the lines that begin with these keys.
BOOKKEEPING_KEYS = ("visit:", "scope:", "closed_by:", "summarised:", "sources:")
# YAML wraps a line at this width, which no item reaches.
_UNWRAPPED_WIDTH = 10**6


def path_of(visit_state: VisitState, day: date) -> str:
    """Return where the visit's snapshot goes, in a folder that is as narrow as the visit's audience."""
    view = visit_state.view
    return audiences.narrowed_path(f"snapshots/{day}-visit-{view.visit}.yaml", view.audience)


def text_of(visit_state: VisitState, now: int, answer: SleepAnswer | None, sources: Sequence[int]) -> str:
    """Return the text of the visit's snapshot. Without a model's answer its lists are empty.

    Each item is one line, so that the file is still valid YAML after an erase has removed one.
    """
    fields = {
        "visit": visit_state.view.visit,
        "scope": visit_state.contract.scope,
        "closed_at": to_iso_time(now),
        "closed_by": visit_state.close_reason,
        "summarised": bool(answer),
        "topics": _one_line_items(answer.topics if answer else ()),
        "decisions": _one_line_items(answer.decisions if answer else ()),
        "open_threads": _one_line_items(answer.open_threads if answer else ()),
    }
    import yaml  # It is slow to load, and a start of the resident does not need it.

    text = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=_UNWRAPPED_WIDTH)
    # The sources stay on one line. As a block list they would pass for items.
    return f"{text}sources: {list(sources)}\n"


def text_for_model(text: str) -> str:
    """Return what a model is told of a snapshot, which is nothing if the snapshot has no items."""
    lines = [line for line in text.splitlines() if not line.startswith(BOOKKEEPING_KEYS)]
    if not any(map(is_list_item, lines)):
        return ""
    return "\n".join(lines)


def _one_line_items(items: Sequence[str]) -> list[str]:
    return [" ".join(item.split())[:MAX_ITEM_CHARS] for item in items]
