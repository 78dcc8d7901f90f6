"""This module makes what the owner is shown of symbols: the published record, and notices of change."""

import hashlib

from samestream.core.symbols import forms
from samestream.core.symbols.lifecycle import IN_USE, SymbolState, provenance_of
from samestream.core.symbols.record import Etymology, Symbol
from samestream.core.timestamps import to_iso_time

SYMBOL_ID_CHARS = 16


def symbol_change_by(symbol: SymbolState, sign_seq: int) -> str | None:
    """Return the name of the notice that tells the owner what a sign did, or None if it did nothing worth telling."""
    indexes = [index for index, event in enumerate(symbol.events) if event.seq == sign_seq]
    if not indexes:
        return None
    first_index = indexes[0]
    old_status = symbol.events[first_index - 1].status if first_index > 0 else "proposed"
    last_event = symbol.events[indexes[-1]]
    new_status = last_event.status

    if new_status != old_status and new_status in (*IN_USE, "contested"):
        return f"now_{new_status}"
    if new_status in IN_USE and last_event.type == "revised":
        return "now_revised"
    return None


def symbol_record(symbol: SymbolState) -> Symbol:
    """Return the symbol's record as the API and `--json` give it. Its id is the same however its form is typed."""
    key_digest = hashlib.sha256(forms.key_of(symbol.form).encode()).hexdigest()
    etymology = Etymology(
        events=symbol.events,
        provenance_status=provenance_of(is_grounded=symbol.origin is not None),
        human_confirmed=symbol.is_confirmed,
    )
    return Symbol(
        symbol_id=key_digest[:SYMBOL_ID_CHARS],
        form=symbol.form,
        status=symbol.status,
        current_interpretation=symbol.meaning,
        private_etymology=etymology,
        admitted_at=to_iso_time(symbol.admitted_by.at) if symbol.admitted_by else None,
        last_used_at=to_iso_time(symbol.last_used_at) if symbol.last_used_at else None,
    )
