"""This module holds a visit's state: its four phases, when it closes, and the terms of the visit that follows it."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.api.trust import TrustInfo
from samestream.core.entries import CloseReason, Contract, Entry, View, VisitPhase
from samestream.core.timestamps import MINUTE_MS, to_iso_time
from samestream.core.trust import contracts
from samestream.core.trust.audiences import is_room, owner_audience

# For each phase, this gives the kinds of entry that end it and the phase that each leads to.
TRANSITIONS: dict[VisitPhase, dict[str, VisitPhase]] = {
    "IDLE": {"turn": "ACTIVE", "closing": "PENDING_SNAPSHOT"},
    "ACTIVE": {"closing": "PENDING_SNAPSHOT"},
    "PENDING_SNAPSHOT": {"closed": "CLOSED"},
    "CLOSED": {},
}
# A visit that closes for one of these reasons has lapsed: it ran out, and nobody chose to end it.
LAPSE_REASONS: tuple[CloseReason, ...] = ("time", "budget")

MAX_OPEN_VISITS = 100  # This many visits can be open at once, besides the standing one and the rooms.


class VisitState(Struct, frozen=True):
    """This is how a visit stands after the entries so far."""

    view: View
    terms: e.Visit
    began_at: int  # Its time started to run then, at its opening or its last renewal.
    phase: VisitPhase = "IDLE"
    held: bool = False  # Its messages wait for the owner to renew it.
    spoke: bool = False  # It has had a turn.
    tokens_spent: int = 0  # These are its tokens, in and out. They are counted only if it has a budget.
    manner: str = ""
    close_reason: CloseReason | None = None
    farewell_seq: int = 0  # This is the seq of the message that closed it, if one did.

    @property
    def requested_contract(self) -> Contract:
        """Return the contract as it was asked for: with its manner, and not narrowed by a revocation."""
        return replace(self.terms.contract, manner=self.manner)

    @property
    def contract(self) -> Contract:
        return contract_in_force(self.terms)

    @property
    def is_open(self) -> bool:
        return self.phase in ("IDLE", "ACTIVE")

    @property
    def is_public(self) -> bool:
        """Return whether others than the owner speak in it."""
        return is_room(self.view.audience) or self.terms.tool

    @property
    def is_trusted(self) -> bool:
        """Return whether those who follow its turns may hear notices and providers' errors, which quote anything."""
        return not (is_room(self.view.audience) or self.terms.limited)

    @property
    def is_running(self) -> bool:
        """Return whether its time is running.

        A held visit's time has not begun. An `instant` one's runs anyway, or its words could lie on the disk for ever.
        """
        if not self.is_open:
            return False
        return not self.held or self.contract.scope == "instant"

    @property
    def ends_at(self) -> int:
        return self.began_at + round(self.contract.ttl_minutes * MINUTE_MS)

    @property
    def is_budget_spent(self) -> bool:
        """Return whether it has a token budget and has used it up."""
        budget = self.contract.token_budget
        if not budget:
            return False
        return self.tokens_spent >= budget

    @property
    def is_void(self) -> bool:
        """Return whether even the messages that it has accepted go unanswered.

        That is so if it was revoked, or if it closed while they were still held.
        """
        return self.close_reason == "revoked" or (self.held and not self.is_open)


def contract_in_force(terms: e.Visit) -> Contract:
    return contracts.after_revocation(terms.contract) if terms.revoked else terms.contract


def initial_state(entry: Entry) -> VisitState:
    """Return the first state of the visit that this `visit` entry opens."""
    assert isinstance(entry.body, e.Visit)
    view = View(entry.seq, entry.audience, entry.bench)
    return VisitState(view, terms=entry.body, began_at=entry.at, held=entry.body.held)


def state_after(visit_state: VisitState, entry: Entry) -> VisitState:
    """Return the visit's state after one more of its entries."""
    next_phase = TRANSITIONS[visit_state.phase].get(entry.kind)
    if next_phase:
        visit_state = replace(visit_state, phase=next_phase)

    body = entry.body
    match body:
        case e.Turn() if not visit_state.spoke:
            return replace(visit_state, spoke=True)
        case e.Usage() if visit_state.contract.token_budget and body.tokens:
            request_tokens = body.tokens.input + body.tokens.output
            return replace(visit_state, tokens_spent=visit_state.tokens_spent + request_tokens)
        case e.Closed():
            return replace(visit_state, spoke=body.spoke)
        case e.Manner():
            return replace(visit_state, manner=body.text)
        case e.Renewal():
            return replace(visit_state, began_at=entry.at, held=False, tokens_spent=0)
        case e.Closing():
            farewell_seq = entry.cites[0] if entry.cites else visit_state.farewell_seq
            return replace(visit_state, close_reason=body.why, farewell_seq=farewell_seq)
    return visit_state


def reason_to_close(visit_state: VisitState, now: int) -> CloseReason | None:
    """Return why the visit must close now, or None if it has not run out."""
    if not visit_state.is_running:
        return None
    if now >= visit_state.ends_at:
        return "time"
    if visit_state.is_budget_spent:
        return "budget"
    return None


def is_message_ready(visit_state: VisitState, message: int) -> bool:
    """Return whether the waiting message with this seq is to have its turn now.

    The messages of a void visit get a turn too, which fails at once and so takes them out of the queue.
    """
    if visit_state.close_reason == "revoked":
        return True
    if message == visit_state.farewell_seq:
        return False  # The close itself answers a closing phrase.
    return visit_state.is_void or not visit_state.held


def can_postpone_close(closing: VisitState, waiting: Iterable[VisitState]) -> bool:
    """Return whether the close of a line's own visit can be put off until the `waiting` visits have been answered.

    A snapshot takes a request to a model, so it is worth putting off, unless one of those visits would open on it.
    """
    if not closing.contract.permissions.emit_snapshots:
        return False
    if closing.farewell_seq or closing.is_void:
        return False  # The owner is waiting for the farewell, or else no model will be asked.
    if not closing.terms.lane:
        return False
    # A visit on a bench of its own takes in the newest snapshot at its first turn.
    return all(other.spoke or not other.view.bench for other in waiting)


def may_pass_on_bench(visit_state: VisitState) -> bool:
    """Return whether the next visit on the same terms may take over this one's bench.

    The bound on an opening must have been applied to that bench: at this visit's first turn, or by an earlier visit
    from which this one took it over.
    """
    is_bound_applied = visit_state.spoke or visit_state.terms.takes_over
    return contracts.keeps_bench(visit_state.contract) and is_bound_applied


def next_terms(last: VisitState, revoked: bool, ask: bool) -> e.Visit:
    """Return the terms of the visit that follows `last` on its lane. They are the same again, and so never wider.

    A revocation carries over, since only the owner's own act undoes one. With `ask`, a visit that follows a lapse is
    held until the owner renews it.
    """
    if revoked or last.terms.revoked or last.close_reason == "revoked":
        return replace(last.terms, revoked=True, held=False, takes_over=False)
    has_lapsed = last.close_reason in LAPSE_REASONS
    is_held = ask and (has_lapsed or last.held)
    takes_over = has_lapsed and may_pass_on_bench(last)
    return replace(last.terms, revoked=False, held=is_held, takes_over=takes_over)


def view_of(seq: int, terms: e.Visit, last: View | None, room: bool = False) -> View:
    """Return the view of the visit that entry `seq` opens. `last` is the view of the visit before it on its lane."""
    if last and (terms.takes_over or is_room(last.audience)):
        return replace(last, visit=seq)
    if room:
        return View(visit=seq, audience=f"room:{seq}", bench=seq)
    contract = contract_in_force(terms)
    audience = owner_audience(private=False, local=contract.local_only)
    bench = 0 if contracts.uses_main_bench(contract) else seq
    return View(visit=seq, audience=audience, bench=bench)


def describe(visit_state: VisitState, real: bool, now: int) -> TrustInfo:
    """Describe a visit for the owner. One that is not `real` is the visit that the next message would open."""
    contract = visit_state.contract
    ends_at = None
    seconds_left = None
    tokens_left = None
    if real and visit_state.is_open and not visit_state.held:
        ends_at = to_iso_time(visit_state.ends_at)
        seconds_left = max(visit_state.ends_at - now, 0) / 1000
        if contract.token_budget:
            tokens_left = max(contract.token_budget - visit_state.tokens_spent, 0)

    return TrustInfo(
        visit=visit_state.view.visit if real else None,
        state=visit_state.phase,
        scope=contract.scope,
        ttl_minutes=contract.ttl_minutes,
        max_tokens=contract.max_tokens,
        permissions=contract.permissions,
        token_budget=contract.token_budget,
        local_only=contract.local_only,
        model=contract.model,
        manner=visit_state.manner,
        standing=not visit_state.terms.lane,
        revoked=visit_state.terms.revoked,
        held=visit_state.held,
        ends_at=ends_at,
        seconds_left=seconds_left,
        tokens_left=tokens_left,
        off_record=bool(visit_state.terms.off_record) or visit_state.terms.left_lane is not None,
    )
