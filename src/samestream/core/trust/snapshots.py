"""A snapshot as a file: what a visit was about, for the next one to start from."""

from collections.abc import Sequence
from datetime import date

import yaml

from samestream.core.memory import notes
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.times import moment
from samestream.core.trust import audiences
from samestream.core.trust.visits import VisitState

LONGEST_ITEM = 300
BOOKKEEPING = ("visit:", "scope:", "closed_by:", "summarised:", "sources:")


def path_of(visit_state: VisitState, day: date) -> str:
    return audiences.housed(f"snapshots/{day}-visit-{visit_state.view.visit}.yaml", visit_state.view.audience)


def text_of(visit_state: VisitState, now: int, dream: SleepAnswer | None, sources: Sequence[int]) -> str:
    """Each item is one line, so that erasing one leaves the rest valid. Without a model's answer there are no words."""
    lists = (dream.topics, dream.decisions, dream.open_threads) if dream else ((), (), ())
    topics, decisions, threads = ([" ".join(item.split())[:LONGEST_ITEM] for item in each] for each in lists)
    facts = {
        "visit": visit_state.view.visit,
        "scope": visit_state.contract.scope,
        "closed_at": moment(now),
        "closed_by": visit_state.why,
    }
    said = {"summarised": bool(dream), "topics": topics, "decisions": decisions, "open_threads": threads}
    text = yaml.safe_dump(facts | said, allow_unicode=True, sort_keys=False, width=10**6)
    return f"{text}sources: {list(sources)}\n"


def gist(text: str) -> str:
    """What a model is told of it. Empty if it has no items."""
    lines = [line for line in text.splitlines() if not line.startswith(BOOKKEEPING)]
    return "\n".join(lines) if any(map(notes.is_item, lines)) else ""
