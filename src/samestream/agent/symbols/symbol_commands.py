"""What the owner can do to a shared symbol."""

from msgspec.structs import astuple

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.core.symbols import forms, reports
from samestream.core.symbols.lifecycle import SymbolState
from samestream.core.symbols.record import MAX_SIDE_CHARS, SymbolCommand
from samestream.errors import ConflictError, NotFoundError, RequestError
from samestream.home.clock import now
from samestream.ledger.symbols import SymbolStore


def find_symbol(symbol_store: SymbolStore, form: str) -> SymbolState:
    """Return the symbol with that form, or raise `NotFoundError`."""
    symbol = symbol_store.known.get(forms.key_of(form))
    if not symbol:
        raise NotFoundError("request.no_symbol", form=form[: forms.MAX_FORM_CHARS])
    return symbol


class SymbolCommands:
    """This adds, revises, confirms, contests or retires a symbol at the owner's word."""

    def __init__(self, main: LiveVisit, settings: Settings, symbol_store: SymbolStore) -> None:
        self._main = main
        self._settings = settings
        self._symbol_store = symbol_store

    def run(self, command: SymbolCommand) -> SymbolState:
        """Check and record the command. Return the symbol as it stands afterwards."""
        form = " ".join(command.form.split())
        sides = [self._settings.redact(side) for side in astuple(command.meaning)]
        gives_meaning = command.act in ("add", "revise")
        meaning = reports.meaning_of(sides) if gives_meaning else None

        if command.act == "add":
            holds_secret = self._settings.redact(form) != form
            if not forms.is_form(form) or holds_secret:
                raise RequestError("request.bad_form", limit=forms.MAX_FORM_CHARS)
        else:
            symbol = find_symbol(self._symbol_store, form)
            form = symbol.form
            if command.act == "confirm" and not str(symbol.meaning):
                raise RequestError("request.no_meaning")
            if symbol.status == "retired" and command.act in ("contest", "retire"):
                raise ConflictError("request.retired", form=form)

        if gives_meaning and not meaning:
            raise RequestError("request.no_meaning")
        if any(len(side) > MAX_SIDE_CHARS for side in sides):
            raise RequestError("request.long_meaning", limit=MAX_SIDE_CHARS)

        self._main.append(reports.sign_for_command(command.act, form, meaning, now(), self._settings.zone))
        return find_symbol(self._symbol_store, form)
