"""What the resident takes up next, of the messages that wait and the visits that are closing."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.trust import visits
from samestream.core.trust.visits import VisitState


class WaitingMessage(NamedTuple):
    seq: int
    takes: int  # 0 in the queue, 1 once its turn began, and one more for each crash
    is_owners: bool
    visit_state: VisitState | None  # None: its visit is lost

    @property
    def visit(self) -> int:
        return self.visit_state.view.visit if self.visit_state else 0


def following(
    waiting: Sequence[WaitingMessage], visit_states: Sequence[VisitState]
) -> VisitState | list[WaitingMessage]:
    """A visit to close, or else the messages of one turn, if any.

    A turn that was cut off comes first, and then the owner. A visit closes once what it accepted in time is answered.
    """
    ready = [each for each in waiting if not each.visit_state or visits.is_ready(each.visit_state, each.seq)]
    ready.sort(key=lambda each: (not each.takes, not each.is_owners))
    others = [each.visit_state for each in ready if each.visit_state]
    for visit_state in visit_states:
        drained = not visit_state.is_open and all(each.visit != visit_state.view.visit for each in ready)
        if drained and not (others and visits.can_wait(visit_state, others)):
            return visit_state
    return [*ready[:1], *(each for each in ready[1:] if ready[0].takes and each.takes and each.visit == ready[0].visit)]
