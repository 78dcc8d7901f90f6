"""This module holds `samestream symbols`, which shows and changes the symbols that the owner and the agent share."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from urllib.parse import quote

import click
from msgspec.structs import asdict, replace

from samestream.cli.erasure.forget_and_erase import run_erasure
from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import FREE_TEXT_SETTINGS, group_with_default, json_option, yes_option
from samestream.cli.terminal.output import paint, print_item, print_items, sanitize, speaker_name
from samestream.core.api.erasure import ErasureRequest
from samestream.core.symbols.record import Event, Interpretation, Symbol, SymbolCommand
from samestream.core.text import make_encodable
from samestream.i18n import format_local_time, tell

MAX_FORM_CHARS = 200  # No form is longer, and the URL must stay short.


def meaning_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the arguments that give a meaning. Each option has the name of its field in `Interpretation`."""
    decorators = [
        click.argument("meaning", nargs=-1, required=True),
        click.option("--affective", help="How it feels."),
        click.option("--pragmatic", help="What it asks for."),
        click.option("--relational", help="What it says of you two."),
    ]
    # Decorators apply from the bottom up.
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


symbols = group_with_default(
    "symbols", "The signs that you and the agent share, and where they came from.", default="list"
)


@symbols.command("list")
@json_option
def list_symbols(as_json: bool) -> None:
    """List them, the latest first."""
    all_symbols = call_resident("GET", "/v1/symbols", list[Symbol])
    print_items(all_symbols, _print_summary, as_json=as_json, if_empty="symbol.none")


@symbols.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("form")
@json_option
def show(form: str, as_json: bool) -> None:
    """Show one, with its etymology."""
    print_item(_fetch_symbol(form), _print_with_etymology, as_json=as_json)


@symbols.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("form")
@meaning_options
@json_option
def add(form: str, meaning: tuple[str, ...], as_json: bool, **aspects: str | None) -> None:
    """Give a form a meaning."""
    _reject_misspelt_option(meaning)
    interpretation = _with_meaning(Interpretation(), meaning, aspects)
    _change_symbol(SymbolCommand("add", make_encodable(form), interpretation), as_json=as_json)


@symbols.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("form")
@json_option
def confirm(form: str, as_json: bool) -> None:
    """Establish it with the meaning that it has."""
    _change_symbol(SymbolCommand("confirm", make_encodable(form)), as_json=as_json)


@symbols.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("form")
@meaning_options
@json_option
def revise(form: str, meaning: tuple[str, ...], as_json: bool, **aspects: str | None) -> None:
    """Give it another meaning. The old one stays in its history."""
    _reject_misspelt_option(meaning)
    interpretation = _with_meaning(_fetch_symbol(form).current_interpretation, meaning, aspects)
    _change_symbol(SymbolCommand("revise", make_encodable(form), interpretation), as_json=as_json)


@symbols.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("form")
@json_option
def contest(form: str, as_json: bool) -> None:
    """Stop its use until you revise or confirm it."""
    _change_symbol(SymbolCommand("contest", make_encodable(form)), as_json=as_json)


@symbols.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("form")
@json_option
def retire(form: str, as_json: bool) -> None:
    """End its use, and keep its history."""
    _change_symbol(SymbolCommand("retire", make_encodable(form)), as_json=as_json)


@symbols.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("form")
@yes_option
@json_option
def delete(form: str, yes: bool, as_json: bool) -> None:
    """Erase it and its etymology. The messages that it came from stay."""
    run_erasure(ErasureRequest(erase=True, symbol=make_encodable(form)), yes=yes, as_json=as_json)


def _fetch_symbol(form: str) -> Symbol:
    # An empty name would ask for every symbol, whereas a space is simply not found.
    name = make_encodable(form)[:MAX_FORM_CHARS] or " "
    matches = call_resident("GET", f"/v1/symbols?name={quote(name)}", list[Symbol])
    return matches[0]


def _change_symbol(command: SymbolCommand, *, as_json: bool) -> None:
    symbol = call_resident("POST", "/v1/symbols", Symbol, command)
    print_item(symbol, _print_summary, as_json=as_json)


def _reject_misspelt_option(words: Sequence[str]) -> None:
    """Refuse a word such as --afective or -h, which would be stored as part of the meaning."""
    for word in words:
        if re.fullmatch(r"--[a-z-]+|-h", word):
            raise click.NoSuchOption(word)


def _with_meaning(old: Interpretation, words: Sequence[str], aspects: Mapping[str, str | None]) -> Interpretation:
    """Return `old` with these words as what it says. Each other aspect is replaced only if its option was given."""
    new_aspects = {name: make_encodable(text) for name, text in aspects.items() if text is not None}
    return replace(old, propositional=make_encodable(" ".join(words)), **new_aspects)


def _print_summary(symbol: Symbol) -> None:
    """Print the form, its status and its meaning on one line. A meaning without evidence is marked as a guess."""
    meaning = str(symbol.current_interpretation)
    status = tell(f"symbol.{symbol.status}")
    if meaning and symbol.private_etymology.provenance_status != "evidence_grounded":
        status += f", {tell('symbol.guess')}"
    print(sanitize(symbol.form), paint(f"({status})", "cyan"), sanitize(meaning))


def _print_with_etymology(symbol: Symbol) -> None:
    """Print the summary, each further aspect of the meaning, and the events that made the symbol."""
    _print_summary(symbol)
    for aspect, text in asdict(symbol.current_interpretation).items():
        if text and aspect != "propositional":
            label = tell(f"symbol.{aspect}")
            print(paint(f"  {label}:"), sanitize(text))
    for _, events in groupby(symbol.private_etymology.events, key=lambda event: event.seq):
        _print_events_of_entry(list(events))


def _print_events_of_entry(events: Sequence[Event]) -> None:
    """Print the events that one entry records under one heading. Their quote is shown only with the first."""
    first = events[0]
    heading = f"#{first.cites[0]} {format_local_time(first.at)}"
    if first.weakness:
        heading += " · " + tell(f"symbol.{first.weakness}")
    print(paint(f"\n{heading}", "cyan"))

    for event in events:
        detail = ""
        if event.interpretation:
            detail = str(event.interpretation)
        elif event.quote and event is first:
            detail = f"“{event.quote}”"
        verb = tell(f"symbol.did_{event.type}")
        print(sanitize(f"  {speaker_name(event.actor)} · {verb} {detail}".rstrip()))
