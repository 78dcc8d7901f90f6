"""This module reports the status of a running resident."""

import os
from contextlib import suppress

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.status import Status
from samestream.core.entries import Order
from samestream.errors import SamestreamError
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.memory.hand_edits import HandEdits
from samestream.resident.trust.lanes import Lanes
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.visit_contexts import VisitContexts


class StatusReporter:
    """This gathers the status from the resident's other parts."""

    def __init__(
        self,
        identity: NodeIdentity,
        writer: LedgerWriter,
        ledger: Ledger,
        work_items: WorkItems,
        lanes: Lanes,
        contexts: VisitContexts,
        inbox: Inbox,
        hand_edits: HandEdits,
    ) -> None:
        self._identity = identity
        self._writer = writer
        self._ledger = ledger
        self._work_items = work_items
        self._lanes = lanes
        self._contexts = contexts
        self._inbox = inbox
        self._hand_edits = hand_edits

    def for_line(self, line: OpenLine) -> Status:
        """Return the status as that line sees it: the model, the bench and the trust are those of its lane."""
        context = self._contexts.for_lane_or_main(line.lane)
        trust = None
        with suppress(SamestreamError):  # The rest of the status is still of use if the contract cannot be read.
            trust = self._lanes.describe(line.lane)
        target = context.selector.target
        head = self._ledger.head
        turn = self._inbox.running_turn
        waiting_orders = [order for order in self._work_items.open(Order) if order.state == "waiting"]
        return Status(
            persona_id=self._identity.persona_id,
            node=self._identity.node,
            state=self._writer.presence_state,
            pid=os.getpid(),
            url=self._identity.url,
            epoch=head.epoch,
            seq=head.seq,
            model=target.model,
            bench_tokens=context.selector.estimate_tokens(context.planner.preview()),
            window=target.window,
            waiting=tuple(self._ledger.unanswered_messages()),
            sleeping=self._inbox.has_urgent_operation,
            answering=turn.messages[0] if turn else None,
            steerable=bool(turn and turn.line == line.id),
            orders=len(waiting_orders),
            indexing=self._hand_edits.backlog,
            trust=trust,
            problem=str(self._writer.pause_reason) if self._writer.pause_reason else None,
        )
