"""This module holds a visit's state: its four phases, when it closes, and the terms of the visit that follows it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.api.trust import TrustInfo
from samestream.core.entries import CloseReason, Contract, Entry, View, VisitPhase
from samestream.core.recall.terms import folded
from samestream.core.times import MINUTE, moment
from samestream.core.trust import contracts
from samestream.core.trust.audiences import is_room, owner_audience

# For each phase, this gives the kinds of entry that end it and the phase that each leads to.
TABLE: dict[VisitPhase, dict[str, VisitPhase]] = {
    "IDLE": {"turn": "ACTIVE", "closing": "PENDING_SNAPSHOT"},
    "ACTIVE": {"closing": "PENDING_SNAPSHOT"},
    "PENDING_SNAPSHOT": {"closed": "CLOSED"},
    "CLOSED": {},
}
# A visit that closes for one of these reasons has lapsed: it ran out, and nobody chose to end it.
LAPSES: tuple[CloseReason, ...] = ("time", "budget")


class VisitState(Struct, frozen=True):
    """This is how a visit stands after the entries so far."""

    view: View
    terms: e.Visit
    began: int  # Its time started to run then, at its opening or its last renewal.
    phase: VisitPhase = "IDLE"
    held: bool = False  # Its messages wait for the owner to renew it.
    spoke: bool = False  # It has had a turn.
    spent: int = 0  # These are its tokens, in and out. They are counted only if it has a budget.
    manner: str = ""
    why: CloseReason | None = None
    phrase: int = 0  # This is the seq of the message that closed it, if one did.

    @property
    def asked(self) -> Contract:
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
    def ends(self) -> int:
        return self.began + round(self.contract.ttl_minutes * MINUTE)

    @property
    def is_spent(self) -> bool:
        """Return whether it has a token budget and has used it up."""
        budget = self.contract.token_budget
        if not budget:
            return False
        return self.spent >= budget

    @property
    def is_void(self) -> bool:
        """Return whether even the messages that it has accepted go unanswered.

        That is so if it was revoked, or if it closed while they were still held.
        """
        return self.why == "revoked" or (self.held and not self.is_open)


def contract_in_force(terms: e.Visit) -> Contract:
    return contracts.after_revocation(terms.contract) if terms.revoked else terms.contract


def opened(entry: Entry) -> VisitState:
    """Return the first state of the visit that this `visit` entry opens."""
    assert isinstance(entry.body, e.Visit)
    view = View(entry.seq, entry.audience, entry.bench)
    return VisitState(view, terms=entry.body, began=entry.at, held=entry.body.held)


def after(visit_state: VisitState, entry: Entry) -> VisitState:
    """Return the visit's state after one more of its entries."""
    next_phase = TABLE[visit_state.phase].get(entry.kind)
    if next_phase:
        visit_state = replace(visit_state, phase=next_phase)

    body = entry.body
    match body:
        case e.Turn() if not visit_state.spoke:
            return replace(visit_state, spoke=True)
        case e.Usage() if visit_state.contract.token_budget and body.tokens:
            return replace(visit_state, spent=visit_state.spent + body.tokens.input + body.tokens.output)
        case e.Closed():
            return replace(visit_state, spoke=body.spoke)
        case e.Manner():
            return replace(visit_state, manner=body.text)
        case e.Renewal():
            return replace(visit_state, began=entry.at, held=False, spent=0)
        case e.Closing():
            phrase_seq = entry.cites[0] if entry.cites else visit_state.phrase
            return replace(visit_state, why=body.why, phrase=phrase_seq)
    return visit_state


def due(visit_state: VisitState, now: int) -> CloseReason | None:
    """Return why the visit must close now, or None if it has not run out."""
    if not visit_state.is_running:
        return None
    if now >= visit_state.ends:
        return "time"
    if visit_state.is_spent:
        return "budget"
    return None


def is_ready(visit_state: VisitState, message: int) -> bool:
    """Return whether the waiting message with this seq is to have its turn now.

    The messages of a void visit get a turn too, which fails at once and so takes them out of the queue.
    """
    if visit_state.why == "revoked":
        return True
    if message == visit_state.phrase:
        return False  # The close itself answers a closing phrase.
    return visit_state.is_void or not visit_state.held


def can_wait(closing: VisitState, waiting: Iterable[VisitState]) -> bool:
    """Return whether the close of a line's own visit can be put off until the `waiting` visits have been answered.

    A snapshot takes a request to a model, so it is worth putting off, unless one of those visits would open on it.
    """
    if not closing.contract.permissions.emit_snapshots:
        return False
    if closing.phrase or closing.is_void:
        return False  # The owner is waiting for the farewell, or else no model will be asked.
    if not closing.terms.lane:
        return False
    # A visit on a bench of its own takes in the newest snapshot at its first turn.
    return all(other.spoke or not other.view.bench for other in waiting)


def hands_on(visit_state: VisitState) -> bool:
    """Return whether the next visit on the same terms may take over this one's bench.

    The bound on an opening must have been applied to that bench: at this visit's first turn, or by an earlier visit
    from which this one took it over.
    """
    is_bound_applied = visit_state.spoke or visit_state.terms.takes_over
    return contracts.keeps_bench(visit_state.contract) and is_bound_applied


def successor(last: VisitState, revoked: bool, ask: bool) -> e.Visit:
    """Return the terms of the visit that follows `last` on its lane. They are the same again, and so never wider.

    A revocation carries over, since only the owner's own act undoes one. With `ask`, a visit that follows a lapse is
    held until the owner renews it.
    """
    if revoked or last.terms.revoked or last.why == "revoked":
        return replace(last.terms, revoked=True, held=False, takes_over=False)
    has_lapsed = last.why in LAPSES
    is_held = ask and (has_lapsed or last.held)
    takes_over = has_lapsed and hands_on(last)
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


def described(visit_state: VisitState, real: bool, now: int) -> TrustInfo:
    """Describe a visit for the owner. One that is not `real` is the visit that the next message would open."""
    contract = visit_state.contract
    ends_at = None
    seconds_left = None
    tokens_left = None
    if real and visit_state.is_open and not visit_state.held:
        ends_at = moment(visit_state.ends)
        seconds_left = max(visit_state.ends - now, 0) / 1000
        if contract.token_budget:
            tokens_left = max(contract.token_budget - visit_state.spent, 0)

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
    )


CLOSING_PHRASES = (
    "let's wrap",
    "wrap up",
    "let's stop here",
    "end session",
    "next session",
    "今天就到这里",
    "今天就到這裡",
    "let's wrap up",
    "let's wrap it up",
)

MAX_FAREWELL_CHARS = 200

# These courtesies may stand before and after a phrase. Chinese ones are spaced out, as `_spaced_words` leaves them.
_COURTESIES_BEFORE = (
    "ok|okay|alright|all right|so|well|great|thanks|thank you|please|好 的|好|行|嗯|那|我 们|咱 们|谢 谢"
)

_COURTESIES_AFTER = (
    "for today|for tonight|for now|now|then|please|thanks|thank you|bye|good night|吧|了|啦|谢 谢|再 见|晚 安"
)

# These marks show that the phrase is part of a question, a quotation or code.
_QUESTION_QUOTE_OR_CODE = r"""[?？"“”「`_()\[\]{}<>=/\\|]|\w-\w|^['\u2018#$-]"""


def is_farewell(text: str, own_phrases: Sequence[str] = ()) -> bool:
    """Return whether a closing phrase is all that the message says, apart from courtesies.

    `own_phrases` are those that the owner has added in the config. A question, a quotation or code does not count,
    unless it is one of those, letter for letter.
    """
    if len(text) > MAX_FAREWELL_CHARS:
        return False
    stripped = text.strip()
    if re.search(_QUESTION_QUOTE_OR_CODE, stripped) and stripped not in own_phrases:
        return False
    pattern = _farewell_pattern(tuple(own_phrases))
    return bool(pattern.fullmatch(_spaced_words(text)))


@lru_cache(maxsize=4)
def _farewell_pattern(own_phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Compile a pattern for courtesies, then a phrase, then up to four more courtesies or phrases."""
    spaced_phrases = [_spaced_words(phrase) for phrase in (*CLOSING_PHRASES, *own_phrases)]
    any_phrase = "|".join(re.escape(phrase) for phrase in spaced_phrases if phrase)
    return re.compile(f"(({_COURTESIES_BEFORE}) )*({any_phrase})( ({_COURTESIES_AFTER}|{any_phrase})){{0,4}}")


def _spaced_words(text: str) -> str:
    """Return the words of a text without punctuation, one space apart. Each Chinese character counts as a word."""
    without_apostrophes = re.sub("['\u2019]", "", folded(text))
    words = re.findall(r"[a-z0-9]+|[^\W_]", without_apostrophes)
    if not words:
        # A phrase of the owner's may be all emoji or punctuation.
        words = without_apostrophes.split()
    return " ".join(words)
