"""This module makes receipts, which are the persona's signed statements of who is in control of a line."""

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.models.model_selector import ModelChoices
from samestream.core.custody import copy_roles
from samestream.core.entries import MemoryCommit, ModelChoice, Settle
from samestream.core.identity import handshake
from samestream.core.identity.handshake import Receipt
from samestream.core.timestamps import to_iso_time
from samestream.errors import SamestreamError
from samestream.ledger.store import Ledger
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.lanes import Lanes
from samestream.resident.turn.visit_contexts import VisitContexts


class Receipts:
    """A client can check one of these receipts against the persona's key that it has pinned."""

    def __init__(
        self,
        identity: NodeIdentity,
        writer: LedgerWriter,
        ledger: Ledger,
        lanes: Lanes,
        contexts: VisitContexts,
        model_choices: ModelChoices,
    ) -> None:
        self._identity = identity
        self._writer = writer
        self._ledger = ledger
        self._lanes = lanes
        self._contexts = contexts
        self._model_choices = model_choices

    def for_line(self, line: OpenLine, reply: int = 0) -> Receipt:
        """Return a signed receipt. It names the model that made the `reply`, or else the one that would answer."""
        state_version = copy_roles.state_version_of(self._ledger.head)
        memory_baseline = self._ledger.latest_seq([MemoryCommit, Settle])
        choice = self._model_of(reply) or self._next_model(line)
        presence_state = self._writer.presence_state
        scope, ends_at = self._scope_and_end(line)
        receipt = Receipt(
            persona_id=self._identity.persona_id,
            node=self._identity.node,
            state_version=state_version,
            memory_baseline=memory_baseline,
            session_id=line.id,
            model_role=choice.role,
            model=choice.target.model,
            state=presence_state,
            scope=scope,
            ends_at=ends_at,
        )
        return replace(receipt, signature=self._identity.sign(handshake.receipt_bytes(receipt)))

    def _model_of(self, reply: int) -> ModelChoice | None:
        if not reply:
            return None
        # The agent's reply first cites its request. A background task may have asked another model since that.
        ending = self._ledger.get(reply)
        asked_at = ending.cites[0] if ending and ending.kind == "reply" and ending.actor == "agent" else reply
        # If no choice has been recorded since, the ledger need not be searched.
        if asked_at > self._ledger.latest_seq([ModelChoice]):
            return self._model_choices.last_asked
        return self._ledger.choice_at(asked_at)

    def _next_model(self, line: OpenLine) -> ModelChoice:
        selector = self._contexts.for_lane_or_main(line.lane).selector
        return ModelChoice(selector.choice.role, selector.target)

    def _scope_and_end(self, line: OpenLine) -> tuple[str | None, str | None]:
        """Return the scope of the line's next message and when its visit ends, or None for either that has none."""
        if line.paired.widest and not line.lane:
            return None, None  # A limited device has no visit until it asks for one.
        try:
            live_visit = self._lanes.find_open_visit(line.lane) or self._lanes.preview(line.lane)
        except SamestreamError:  # No message would be taken.
            return None, None
        state = live_visit.state
        scope = "revoked" if state.terms.revoked else state.contract.scope
        is_running = self._writer.is_on_ledger(live_visit) and not state.held
        return scope, to_iso_time(state.ends_at) if is_running else None
