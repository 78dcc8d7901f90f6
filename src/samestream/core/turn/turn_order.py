"""The rule for what the resident does next, given the messages that wait and the visits that are closing.

It also decides which of the waiting messages join a turn that is already running.
"""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core import entries as e
from samestream.core.bench.tokens import TokenRates, size_of_entry
from samestream.core.trust import visits
from samestream.core.trust.visits import VisitState


class WaitingMessage(NamedTuple):
    """A message that has been accepted and not yet answered."""

    seq: int
    attempts: int  # This is 0 in the queue, 1 once its turn has begun, and one more for each crash in that turn.
    is_owners: bool
    visit_state: VisitState | None  # This is None if its visit is lost.

    @property
    def visit(self) -> int:
        """The id of its visit, or 0 if that is lost."""
        return self.visit_state.view.visit if self.visit_state else 0


def choose_next(
    waiting: Sequence[WaitingMessage], visit_states: Sequence[VisitState]
) -> VisitState | list[WaitingMessage]:
    """Return a visit to close, or else the messages of the next turn. An empty list means that there is nothing to do.

    A turn that was cut off comes first, then the owner's messages, and then the rest in the order given.
    """
    ready = [message for message in waiting if _is_ready(message)]
    ready.sort(key=lambda message: (not message.attempts, not message.is_owners))
    for visit_state in visit_states:
        if _should_close(visit_state, ready):
            return visit_state
    return _next_turn(ready)


def _is_ready(message: WaitingMessage) -> bool:
    return not message.visit_state or visits.is_message_ready(message.visit_state, message.seq)


def _should_close(visit_state: VisitState, ready: Sequence[WaitingMessage]) -> bool:
    """Return whether a visit is to be closed before any of the ready messages is answered."""
    if visit_state.is_open:
        return False
    if any(message.visit == visit_state.view.visit for message in ready):
        return False  # What it accepted in time is answered first.
    other_visits = [message.visit_state for message in ready if message.visit_state]
    if not other_visits:
        return True
    return not visits.can_postpone_close(visit_state, other_visits)


def _next_turn(ready: Sequence[WaitingMessage]) -> list[WaitingMessage]:
    """Return the first message. If its turn was cut off, add the others that the same turn had taken."""
    if not ready:
        return []
    first = ready[0]
    if not first.attempts:
        return [first]
    return [message for message in ready if message.attempts and message.visit == first.visit]


def messages_joining_turn(waiting: list[e.Entry], rates: TokenRates, window: int) -> list[int]:
    """Return the seqs of the waiting messages that may join the running turn.

    They can take an eighth of the window. One that is longer could make the turn fail, so it waits for a turn of its
    own, and so do all after it.
    """
    room = window // 8
    joining = []
    for message in waiting:
        room -= rates.tokens(size_of_entry(message, rates.vision))
        if room < 0:
            break
        joining.append(message.seq)
    return joining
