"""Shared symbols, as a fold of their signs. One table admits a symbol, and one moves it through its life."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from msgspec.structs import astuple

from samestream.core.entries import Entry, Sign
from samestream.core.symbols import forms
from samestream.core.symbols.record import (
    Etymology,
    Event,
    Glance,
    Happening,
    Interpretation,
    Provenance,
    Status,
    Symbol,
)
from samestream.core.times import moment

Move: TypeAlias = Literal["answer", "admit", "confirm", "object", "repair", "reopen", "retire", "revive"]
Side: TypeAlias = Literal["owner", "agent"]

# Stored signs are folded anew through these numbers and the table, so they are part of the storage format.
WEIGHTS = {"explicit_request": 90, "user_confirmation": 80, "user_reuse": 65}  # no other evidence is eligible
POSITIVE_AFFECT, DESIGNATED, REUSED_BEFORE, THRESHOLD = 10, 15, 15, 80
LATER_DAYS = 2  # of reuse, which establish it
TABLE: dict[Status, dict[Move, Status]] = {
    "proposed": {"answer": "negotiated", "admit": "emerging", "object": "contested", "retire": "retired"},
    "negotiated": {"admit": "emerging", "object": "contested", "retire": "retired"},
    "emerging": {"confirm": "established", "object": "contested", "retire": "retired"},
    "established": {"object": "contested", "retire": "retired"},
    "contested": {"repair": "emerging", "reopen": "negotiated", "retire": "retired"},
    "retired": {"revive": "emerging"},
}
IN_USE: tuple[Status, ...] = ("emerging", "established")
GLYPH = 3  # graphemes


@dataclass
class SymbolState:
    """A symbol, after the signs so far."""

    form: str
    status: Status = "proposed"
    meaning: Interpretation = Interpretation()  # noqa: RUF009
    events: list[Event] = field(default_factory=list)
    signs: list[int] = field(default_factory=list)  # that a model may know of
    meant: int = 0  # the sign that gave the meaning
    sure: bool = False  # that sign passed the check
    commanded: int = 0  # the owner's last command, which nothing that was said before it can undo
    dates: dict[int, str] = field(default_factory=dict)  # of each sign, for the owner
    proposer: Side | None = None
    admitted: Sign | None = None  # the latest to bring it into use
    confirmed: bool = False
    used: int = 0  # when the owner last did anything with it
    days: set[str] = field(default_factory=set)  # of reuse, since any objection

    @property
    def origin(self) -> Event | None:
        """The first thing that is known to have happened."""
        unmaking = ("forgotten", "contested", "retired")
        return next((each for each in self.events if not each.weakness and each.type not in unmaking), None)


def score(sign: Sign, reused_on: Collection[str]) -> int:
    if sign.weakness or sign.type not in WEIGHTS:
        return 0
    extras = POSITIVE_AFFECT * sign.positive_affect + DESIGNATED * sign.designated
    return WEIGHTS[sign.type] + extras + REUSED_BEFORE * any(day < sign.day for day in reused_on)


def lives(signs: Iterable[Entry], forgotten: Collection[int] = ()) -> dict[str, SymbolState]:
    """By their keys. Signs count in the order in which things were said, however late they were reported."""
    found: dict[str, SymbolState] = {}
    for entry in sorted(signs, key=lambda entry: ((*entry.cites, entry.seq)[0], entry.seq)):
        if isinstance(sign := entry.body, Sign):
            life = found.setdefault(forms.key(sign.form), SymbolState(sign.form))
            if entry.seq in forgotten:
                life.events += [_event(life, entry, sign, "forgotten", "owner", 0)] * (sign.type != "mention")
            else:
                _take(life, entry, sign)
    return {key: life for key, life in found.items() if life.events}


def _take(life: SymbolState, entry: Entry, sign: Sign) -> None:
    side: Side = "agent" if sign.weakness or sign.type == "assistant_proposal" else "owner"
    life.used = max(life.used, sign.at if side == "owner" else 0)
    if sign.type == "mention":
        return
    before, had, points = life.status, life.meaning, score(sign, life.days)
    first, life.dates[entry.seq] = not life.signs, sign.day
    life.signs.append(entry.seq)
    life.commanded = entry.seq if entry.actor == "owner" else life.commanded
    if sign.meaning and may_mean(life, sign, entry.actor == "owner"):
        life.meaning, life.meant, life.sure = Interpretation(*astuple(sign.meaning)), entry.seq, not sign.weakness
    life.sure |= entry.actor == "owner" and sign.type == "user_confirmation" and bool(str(life.meaning))
    if not sign.weakness:
        life.proposer = life.proposer or side
        life.days = (
            set() if sign.type == "user_objection" else life.days | ({sign.day} if sign.type == "user_reuse" else set())
        )
        for move in _moves(life, sign, side, entry.actor == "owner", points):
            life.status = TABLE[life.status].get(move, life.status)
    if life.status in IN_USE and before not in IN_USE:
        life.form, life.admitted = sign.form, sign
    if life.status in IN_USE and side == "owner" and sign.type != "user_reuse":
        life.confirmed = True
    happenings: list[tuple[Happening, Side]] = [(_happening(sign, first, before, life.status), side)]
    if life.meaning != had:
        happenings = [] if happenings[0][0] == "negotiated" and before in IN_USE else happenings
        told = entry.actor == "owner" or (str(had) and sign.type in ("user_correction", "explicit_request"))
        happenings.append(("revised" if str(had) else "interpreted", "owner" if told else "agent"))
    if life.status == "established" != before:
        happenings.append(("stabilised", side))
    life.events += [_event(life, entry, sign, *each, points) for each in happenings]


def may_mean(life: SymbolState, sign: Sign, commanded: bool = False) -> bool:
    """Once a symbol has been in use, only the owner's request or correction changes what it means."""
    if commanded or not str(life.meaning):
        return True
    if sign.weakness or sign.type == "user_objection" or life.status == "retired":
        return False
    return sign.type == "user_correction" or (
        life.status != "contested" and (sign.type == "explicit_request" or not life.admitted)
    )


def _moves(life: SymbolState, sign: Sign, side: Side, commanded: bool, points: int) -> list[Move]:
    """Those that the table has no place for change nothing."""
    if sign.type in ("user_objection", "retirement"):
        return ["object" if sign.type == "user_objection" else "retire"]
    moves: list[Move] = ["answer"] if side != life.proposer else []
    confirms = sign.type == "user_confirmation"
    if not (str(life.meaning) and life.sure):
        return moves
    if commanded:
        return ["revive", "repair", "admit", "confirm"] if confirms else ["revive", "repair", "admit"]
    if sign.type == "user_correction":
        return [*moves, "repair" if life.admitted else "reopen"]
    if life.status == "emerging" and life.admitted:
        later = sum(day > life.admitted.day for day in life.days)
        return ["confirm"] if confirms or later >= LATER_DAYS else []
    return [*moves, "admit"] if points >= THRESHOLD else moves


def _happening(sign: Sign, first: bool, before: Status, after: Status) -> Happening:
    if not sign.weakness and sign.type in ("user_objection", "retirement"):
        return "contested" if sign.type == "user_objection" else "retired"
    if before in ("contested", "retired") and after != before:
        return "repaired"
    return "proposed" if first else "reused" if sign.type == "user_reuse" else "negotiated"


def _event(life: SymbolState, entry: Entry, sign: Sign, happening: Happening, actor: Side, points: int) -> Event:
    evidence = None if entry.actor == "owner" or sign.type in ("retirement", "mention") else sign.type
    meaning = life.meaning if happening in ("interpreted", "revised") else None
    facts = sign.quote, evidence, points, _provenance(not sign.weakness), sign.weakness, meaning, life.status
    return Event(happening, actor, moment(sign.at), entry.seq, entry.cites or (entry.seq,), *facts)


def _provenance(grounded: bool) -> Provenance:
    return "evidence_grounded" if grounded else "model_inferred_unconfirmed"


def change_by(life: SymbolState, sign: int) -> str | None:
    """What a sign did that the owner should hear of."""
    own = [n for n, event in enumerate(life.events) if event.seq == sign]
    if not own:
        return None
    before, after = life.events[own[0] - 1].status if own[0] else "proposed", life.events[own[-1]].status
    if after != before and after in (*IN_USE, "contested"):
        return f"now_{after}"
    return "now_revised" if after in IN_USE and life.events[own[-1]].type == "revised" else None


def published(life: SymbolState) -> Symbol:
    name = hashlib.sha256(forms.key(life.form).encode()).hexdigest()[:16]
    etymology = Etymology(life.events, _provenance(bool(life.origin)), life.confirmed)
    times = moment(life.admitted.at) if life.admitted else None, moment(life.used) if life.used else None
    return Symbol(name, life.form, life.status, life.meaning, etymology, *times)


def glance(known: Iterable[SymbolState]) -> Glance:
    short = [
        each.admitted
        for each in known
        if each.status in IN_USE and each.admitted and forms.graphemes(each.form) <= GLYPH
    ]
    latest = max(short, key=lambda sign: sign.at, default=None)
    return Glance(latest.form, moment(latest.at)) if latest else Glance(None, None)
