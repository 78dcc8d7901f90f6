"""This module folds `sign` entries into the state of each shared symbol.

A table of moves takes a symbol from one status to the next. One that is long unused goes stale.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from msgspec.structs import astuple

from samestream.core.entries import Entry, Sign
from samestream.core.symbols import forms
from samestream.core.symbols.admission_scores import ADMISSION_SCORE, score
from samestream.core.symbols.record import Event, Happening, Interpretation, Provenance, Status
from samestream.core.timestamps import DAY_MS, to_iso_time

STALE_AFTER_MS = 180 * DAY_MS  # After this long unused, the model is told to check a meaning before it relies on it.


Move: TypeAlias = Literal["answer", "admit", "confirm", "object", "repair", "reopen", "retire", "revive"]
Party: TypeAlias = Literal["owner", "agent"]


# Stored signs are folded anew through this number and this table, so they are part of the storage format.
REUSE_DAYS_TO_ESTABLISH = 2
TRANSITIONS: dict[Status, dict[Move, Status]] = {
    "proposed": {"answer": "negotiated", "admit": "emerging", "object": "contested", "retire": "retired"},
    "negotiated": {"admit": "emerging", "object": "contested", "retire": "retired"},
    "emerging": {"confirm": "established", "object": "contested", "retire": "retired"},
    "established": {"object": "contested", "retire": "retired"},
    "contested": {"repair": "emerging", "reopen": "negotiated", "retire": "retired"},
    "retired": {"revive": "emerging"},
}

IN_USE: tuple[Status, ...] = ("emerging", "established")


@dataclass
class SymbolState:
    """This is how a symbol stands after the signs so far."""

    form: str
    status: Status = "proposed"
    meaning: Interpretation = Interpretation()  # noqa: RUF009
    events: list[Event] = field(default_factory=list)
    signs: list[int] = field(default_factory=list)  # A model may know of these signs. Forgotten ones are left out.
    meaning_seq: int = 0  # This sign gave the meaning.
    is_meaning_checked: bool = False  # That sign passed the check of its quote, or the owner has confirmed it since.
    last_command_seq: int = 0  # Nothing that was said before the owner's last command can undo it.
    dates: dict[int, str] = field(default_factory=dict)  # This has the owner's date of each sign, by its seq.
    proposer: Party | None = None
    admitted_by: Sign | None = None  # This is the latest sign that brought it into use.
    is_confirmed: bool = False  # The owner has done more than reuse it.
    last_used_at: int = 0  # The owner last did anything with it at this time.
    reuse_days: set[str] = field(default_factory=set)  # An objection empties this.

    @property
    def has_meaning(self) -> bool:
        return bool(str(self.meaning))

    @property
    def origin(self) -> Event | None:
        """Return the first event that passed the check and did not take the symbol back."""
        for event in self.events:
            if not event.weakness and event.type not in ("forgotten", "contested", "retired"):
                return event
        return None


def fold_signs(signs: Iterable[Entry], forgotten: Collection[int] = ()) -> dict[str, SymbolState]:
    """Fold the signs into the state of each symbol, by its key.

    Signs count in the order in which things were said, however late a model reported them. A forgotten sign moves
    nothing, but the owner still sees it among the symbol's events.
    """
    symbols: dict[str, SymbolState] = {}
    for entry in sorted(signs, key=_order_of_saying):
        sign = entry.body
        if not isinstance(sign, Sign):
            continue  # It has been erased.
        symbol = symbols.setdefault(forms.key_of(sign.form), SymbolState(sign.form))
        if entry.seq not in forgotten:
            _apply_sign(symbol, entry, sign)
        elif sign.type != "mention":
            symbol.events.append(_make_event(symbol, entry, sign, "forgotten", actor="owner", points=0))
    return {key: symbol for key, symbol in symbols.items() if symbol.events}


def may_set_meaning(symbol: SymbolState, sign: Sign, is_command: bool = False) -> bool:
    """Return whether the sign may give the symbol its meaning.

    Once a symbol has been in use, only the owner's request or correction changes what it means.
    """
    if is_command or not symbol.has_meaning:
        return True
    if sign.weakness or sign.type == "user_objection" or symbol.status == "retired":
        return False
    if sign.type == "user_correction":
        return True
    if symbol.status == "contested":
        return False
    return sign.type == "explicit_request" or not symbol.admitted_by


def provenance_of(is_grounded: bool) -> Provenance:
    return "evidence_grounded" if is_grounded else "model_inferred_unconfirmed"


def _order_of_saying(entry: Entry) -> tuple[int, int]:
    """Return a sort key that puts a sign where its words were said.

    A report first cites the entry that it quotes. A command quotes nothing, and so stands at its own place.
    """
    said_seq = entry.cites[0] if entry.cites else entry.seq
    return said_seq, entry.seq


def _is_command(entry: Entry) -> bool:
    return entry.actor == "owner"


def _party_of(sign: Sign) -> Party:
    """Return whose doing the sign is. One that failed the check is only the model's word, whatever it claims."""
    if sign.weakness or sign.type == "assistant_proposal":
        return "agent"
    return "owner"


def _apply_sign(symbol: SymbolState, entry: Entry, sign: Sign) -> None:
    """Change the symbol as one sign says, and add the events that tell of the change."""
    if _party_of(sign) == "owner":
        symbol.last_used_at = max(symbol.last_used_at, sign.at)
    if sign.type == "mention":
        return

    old_status = symbol.status
    old_meaning = symbol.meaning
    points = score(sign, symbol.reuse_days)

    symbol.signs.append(entry.seq)
    symbol.dates[entry.seq] = sign.day
    if _is_command(entry):
        symbol.last_command_seq = entry.seq
    _update_meaning(symbol, entry, sign)
    if not sign.weakness:
        _update_status(symbol, entry, sign, points)

    if symbol.status in IN_USE:
        if old_status not in IN_USE:
            symbol.form = sign.form
            symbol.admitted_by = sign
        if _party_of(sign) == "owner" and sign.type != "user_reuse":
            symbol.is_confirmed = True

    for happening, actor in _happenings(symbol, entry, sign, old_status, old_meaning):
        symbol.events.append(_make_event(symbol, entry, sign, happening, actor, points))


def _update_meaning(symbol: SymbolState, entry: Entry, sign: Sign) -> None:
    if sign.meaning and may_set_meaning(symbol, sign, _is_command(entry)):
        symbol.meaning = Interpretation(*astuple(sign.meaning))
        symbol.meaning_seq = entry.seq
        symbol.is_meaning_checked = not sign.weakness
    if _is_command(entry) and sign.type == "user_confirmation" and symbol.has_meaning:
        symbol.is_meaning_checked = True


def _update_status(symbol: SymbolState, entry: Entry, sign: Sign, points: int) -> None:
    """Count a sign that passed the check, and make the moves that it calls for."""
    if symbol.proposer is None:
        symbol.proposer = _party_of(sign)
    if sign.type == "user_objection":
        symbol.reuse_days.clear()
    elif sign.type == "user_reuse":
        symbol.reuse_days.add(sign.day)

    for move in _moves_to_try(symbol, entry, sign, points):
        symbol.status = TRANSITIONS[symbol.status].get(move, symbol.status)


def _moves_to_try(symbol: SymbolState, entry: Entry, sign: Sign, points: int) -> list[Move]:
    """Return the moves that the sign calls for, in order. One that the table does not allow changes nothing."""
    if sign.type == "user_objection":
        return ["object"]
    if sign.type == "retirement":
        return ["retire"]

    moves: list[Move] = []
    if _party_of(sign) != symbol.proposer:
        moves.append("answer")
    if not (symbol.has_meaning and symbol.is_meaning_checked):
        return moves

    is_confirmation = sign.type == "user_confirmation"
    if _is_command(entry):
        # A command puts the symbol in use from any status, so it tries every move that leads there.
        into_use: list[Move] = ["revive", "repair", "admit"]
        return [*into_use, "confirm"] if is_confirmation else into_use
    if sign.type == "user_correction":
        moves.append("repair" if symbol.admitted_by else "reopen")
        return moves
    if symbol.status == "emerging" and symbol.admitted_by:
        later_days = [day for day in symbol.reuse_days if day > symbol.admitted_by.day]
        return ["confirm"] if is_confirmation or len(later_days) >= REUSE_DAYS_TO_ESTABLISH else []
    if points >= ADMISSION_SCORE:
        moves.append("admit")
    return moves


def _happenings(
    symbol: SymbolState, entry: Entry, sign: Sign, old_status: Status, old_meaning: Interpretation
) -> list[tuple[Happening, Party]]:
    """Return what the sign that was just applied has done, and who did each thing."""
    happenings: list[tuple[Happening, Party]] = []
    is_new_meaning = symbol.meaning != old_meaning
    had_meaning = bool(str(old_meaning))

    main_happening = _main_happening(symbol, sign, old_status)
    # A new meaning for a symbol in use is told once, as a revision, and not as a negotiation too.
    is_only_revision = is_new_meaning and main_happening == "negotiated" and old_status in IN_USE
    if not is_only_revision:
        happenings.append((main_happening, _party_of(sign)))

    if is_new_meaning:
        is_owners_revision = had_meaning and sign.type in ("user_correction", "explicit_request")
        author: Party = "owner" if _is_command(entry) or is_owners_revision else "agent"
        happenings.append(("revised" if had_meaning else "interpreted", author))

    if symbol.status == "established" and old_status != "established":
        happenings.append(("stabilised", _party_of(sign)))
    return happenings


def _main_happening(symbol: SymbolState, sign: Sign, old_status: Status) -> Happening:
    """Name what the sign that was just applied has done, apart from any change of meaning."""
    if sign.type == "user_objection" and not sign.weakness:
        return "contested"
    if sign.type == "retirement" and not sign.weakness:
        return "retired"
    if old_status in ("contested", "retired") and symbol.status != old_status:
        return "repaired"
    if len(symbol.signs) == 1:
        return "proposed"
    if sign.type == "user_reuse":
        return "reused"
    return "negotiated"


def _make_event(
    symbol: SymbolState, entry: Entry, sign: Sign, happening: Happening, actor: Party, points: int
) -> Event:
    """Return the published event for one happening, with the symbol's status and meaning as they now stand."""
    evidence = None if _is_command(entry) or sign.type in ("retirement", "mention") else sign.type
    return Event(
        type=happening,
        actor=actor,
        at=to_iso_time(sign.at),
        seq=entry.seq,
        cites=entry.cites or (entry.seq,),
        quote=sign.quote,
        evidence=evidence,
        score=points,
        provenance_status=provenance_of(is_grounded=not sign.weakness),
        weakness=sign.weakness,
        interpretation=symbol.meaning if happening in ("interpreted", "revised") else None,
        status=symbol.status,
    )


def is_stale(symbol: SymbolState, now: int) -> bool:
    """Return whether the symbol has gone unused for so long that its meaning should be checked."""
    return now - symbol.last_used_at > STALE_AFTER_MS
