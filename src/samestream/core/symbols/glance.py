"""This module chooses the symbol that the glance shows."""

from collections.abc import Iterable

from samestream.core.symbols import forms
from samestream.core.symbols.lifecycle import IN_USE, SymbolState
from samestream.core.symbols.record import Glance
from samestream.core.timestamps import to_iso_time

MAX_GLANCE_GRAPHEMES = 3


def glance_of(known: Iterable[SymbolState]) -> Glance:
    """Return the last admitted form that is still in use, and is short enough for a status bar or a watch face."""
    admissions = []
    for symbol in known:
        if symbol.status not in IN_USE or not symbol.admitted_by:
            continue
        if forms.count_graphemes(symbol.form) <= MAX_GLANCE_GRAPHEMES:
            admissions.append(symbol.admitted_by)
    if not admissions:
        return Glance(glyph=None, updated_at=None)
    latest = max(admissions, key=lambda sign: sign.at)
    return Glance(glyph=latest.form, updated_at=to_iso_time(latest.at))
