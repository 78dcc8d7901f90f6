"""A visit's four states, when it closes, and the terms of the one that follows it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.api.trust import TrustInfo
from samestream.core.entries import CloseReason, Contract, Entry, View, VisitPhase
from samestream.core.recall.terms import folded
from samestream.core.times import moment
from samestream.core.trust import contracts
from samestream.core.trust.audiences import is_room

TABLE: dict[VisitPhase, dict[str, VisitPhase]] = {  # by the kind of entry
    "IDLE": {"turn": "ACTIVE", "closing": "PENDING_SNAPSHOT"},
    "ACTIVE": {"closing": "PENDING_SNAPSHOT"},
    "PENDING_SNAPSHOT": {"closed": "CLOSED"},
    "CLOSED": {},
}
LAPSES: tuple[CloseReason, ...] = ("time", "budget")
PHRASES = (
    "let's wrap", "wrap up", "let's stop here", "end session", "next session", "今天就到这里",
    "今天就到這裡", "let's wrap up", "let's wrap it up",
)  # fmt: skip
_BEFORE = "ok|okay|alright|all right|so|well|great|thanks|thank you|please|好 的|好|行|嗯|那|我 们|咱 们|谢 谢"
_AFTER = "for today|for tonight|for now|now|then|please|thanks|thank you|bye|good night|吧|了|啦|谢 谢|再 见|晚 安"
_NOT_SAID = r"""[?？"“”「`_()\[\]{}<>=/\\|]|\w-\w|^['\u2018#$-]"""


class VisitState(Struct, frozen=True):
    """A visit as it stands."""

    view: View
    terms: e.Visit
    began: int  # when its time started to run
    phase: VisitPhase = "IDLE"
    held: bool = False  # its messages wait for the owner to renew it
    spoke: bool = False  # it has had a turn
    spent: int = 0  # tokens, in and out
    manner: str = ""
    why: CloseReason | None = None
    phrase: int = 0  # the message that closed it

    @property
    def asked(self) -> Contract:
        return replace(self.terms.contract, manner=self.manner)

    @property
    def contract(self) -> Contract:
        return in_force(self.terms)

    @property
    def is_open(self) -> bool:
        return self.phase in ("IDLE", "ACTIVE")

    @property
    def is_public(self) -> bool:
        """Whether others than the owner speak in it."""
        return is_room(self.view.audience) or self.terms.tool

    @property
    def is_trusted(self) -> bool:
        """Whether whoever follows its turns may hear notices and providers' errors, which can quote anything."""
        return not (is_room(self.view.audience) or self.terms.limited)

    @property
    def is_running(self) -> bool:
        """A held visit's time has not begun, but the words of an `instant` one must not lie on the disk for ever."""
        return self.is_open and (not self.held or self.contract.scope == "instant")

    @property
    def ends(self) -> int:
        return self.began + round(self.contract.ttl_minutes * 60_000)

    @property
    def is_spent(self) -> bool:
        return self.spent >= (self.contract.token_budget or 2**62)

    @property
    def is_void(self) -> bool:
        """Whether even the messages that it has accepted go unanswered."""
        return self.why == "revoked" or (self.held and not self.is_open)


def in_force(terms: e.Visit) -> Contract:
    return contracts.revoked(terms.contract) if terms.revoked else terms.contract


def opened(entry: Entry) -> VisitState:
    assert isinstance(entry.body, e.Visit)
    return VisitState(View(entry.seq, entry.audience, entry.bench), entry.body, entry.at, held=entry.body.held)


def after(visit_state: VisitState, entry: Entry) -> VisitState:
    if state := TABLE[visit_state.phase].get(entry.kind):
        visit_state = replace(visit_state, phase=state)
    match body := entry.body:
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
            return replace(visit_state, why=body.why, phrase=entry.cites[0] if entry.cites else visit_state.phrase)
    return visit_state


def due(visit_state: VisitState, now: int) -> CloseReason | None:
    if not visit_state.is_running:
        return None
    return "time" if now >= visit_state.ends else "budget" if visit_state.is_spent else None


def is_ready(visit_state: VisitState, message: int) -> bool:
    """Whether a waiting message is to have a turn now. A closing phrase is answered by the close."""
    return visit_state.why == "revoked" or (
        message != visit_state.phrase and (visit_state.is_void or not visit_state.held)
    )


def can_wait(closing: VisitState, waiting: Iterable[VisitState]) -> bool:
    """Whether its snapshot can come after the messages of those visits, as none of them would open on it."""
    slow = closing.contract.permissions.emit_snapshots and not (closing.phrase or closing.is_void)
    return slow and bool(closing.terms.lane) and all(each.spoke or not each.view.bench for each in waiting)


def hands_on(visit_state: VisitState) -> bool:
    """Whether the next visit on its terms can take over its bench. The bound on an opening must have been applied."""
    return contracts.keeps_bench(visit_state.contract) and (visit_state.spoke or visit_state.terms.takes_over)


def successor(last: VisitState, revoked: bool, ask: bool) -> e.Visit:
    """The same terms again, so never wider. Only the owner's own act undoes a revocation."""
    revoked = revoked or last.terms.revoked or last.why == "revoked"
    lapsed = last.why in LAPSES and not revoked
    held = ask and (lapsed or last.held) and not revoked
    return replace(last.terms, revoked=revoked, held=held, takes_over=lapsed and hands_on(last))


def view_of(seq: int, terms: e.Visit, last: View | None, room: bool = False) -> View:
    """For the visit that entry `seq` opens."""
    contract = in_force(terms)
    if last and (terms.takes_over or is_room(last.audience)):
        return replace(last, visit=seq)
    if room:
        return View(seq, f"room:{seq}", seq)
    return View(seq, "owner+local" if contract.local_only else "owner", 0 if contracts.shares_bench(contract) else seq)


def is_farewell(text: str, more: Sequence[str] = ()) -> bool:
    """Whether a closing phrase is all that a message says, courtesies aside. A question, a quotation or code is not."""
    if len(text) > 200:
        return False
    asks = re.search(_NOT_SAID, text.strip()) and text.strip() not in more
    return not asks and bool(_farewells(tuple(more)).fullmatch(_words(text)))


@lru_cache(4)
def _farewells(more: tuple[str, ...]) -> re.Pattern[str]:
    phrases = "|".join(map(re.escape, filter(None, map(_words, (*PHRASES, *more)))))
    return re.compile(f"(({_BEFORE}) )*({phrases})( ({_AFTER}|{phrases})){{0,4}}")


def _words(text: str) -> str:
    bare = re.sub("['\u2019]", "", folded(text))
    return " ".join(re.findall(r"[a-z0-9]+|[^\W_]", bare) or bare.split())


def described(visit_state: VisitState, real: bool, now: int) -> TrustInfo:
    """For the owner. One that is not `real` is the visit that the next message would open."""
    contract, running = visit_state.contract, real and visit_state.is_open and not visit_state.held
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
        ends_at=moment(visit_state.ends) if running else None,
        seconds_left=max(visit_state.ends - now, 0) / 1000 if running else None,
        tokens_left=max(contract.token_budget - visit_state.spent, 0) if running and contract.token_budget else None,
    )
