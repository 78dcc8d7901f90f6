"""The commands for shared symbols and the glance."""

import re
from collections.abc import Callable
from itertools import groupby
from typing import Any
from urllib.parse import quote

import click
from msgspec.structs import asdict, replace

from samestream.cli.erasure import forget_and_erase
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import as_json, group_of
from samestream.cli.terminal.output import inert, note, paint, print_json, speaker
from samestream.core.symbols.record import Act, Interpretation, Symbol, SymbolCommand
from samestream.core.text import encodable
from samestream.i18n import local_time, tell

FORMS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}  # a form such as -_- is no option


symbols = group_of("symbols", "The signs that you and the agent share, and where they came from.")


@symbols.command("list")
@as_json
def list_(as_json: bool) -> None:
    """List them, the latest first."""
    with connected() as connection:
        found = connection.call("GET", "/v1/symbols", list[Symbol])
    for each in found:
        (print_json if as_json else _print_line)(each)
    if not found and not as_json:
        note(tell("symbol.none"))


@symbols.command(context_settings=FORMS)
@click.argument("form")
@as_json
def show(form: str, as_json: bool) -> None:
    """Show one, with its etymology."""
    (print_json if as_json else _print_whole)(_fetch(form))


def _fetch(form: str) -> Symbol:
    with connected() as connection:
        return connection.call("GET", f"/v1/symbols?name={quote(encodable(form)[:200] or ' ')}", list[Symbol])[0]


def _act(act: Act, summary: str, with_meaning: bool = False) -> None:
    def run(form: str, as_json: bool, meaning: tuple[str, ...] = (), **sides: str | None) -> None:
        if typo := next((word for word in meaning if re.fullmatch(r"--[a-z-]+|-h", word)), None):
            raise click.NoSuchOption(typo)
        old = _fetch(form).current_interpretation if act == "revise" else Interpretation()
        others = {name: encodable(text) for name, text in sides.items() if text is not None}
        given = replace(old, propositional=encodable(" ".join(meaning)), **others)
        with connected() as connection:
            found = connection.call("POST", "/v1/symbols", Symbol, SymbolCommand(act, encodable(form), given))
        (print_json if as_json else _print_line)(found)

    parameters: list[Callable[[Any], Any]] = [as_json]
    if with_meaning:
        sides = {
            "relational": "What it says of you two.",
            "pragmatic": "What it asks for.",
            "affective": "How it feels.",
        }
        parameters += [click.option(f"--{side}", help=text) for side, text in sides.items()]
        parameters.append(click.argument("meaning", nargs=-1, required=True))
    for parameter in [*parameters, click.argument("form")]:
        run = parameter(run)
    symbols.command(act, help=summary, context_settings=FORMS)(run)


_act("add", "Give a form a meaning.", with_meaning=True)

_act("confirm", "Establish it with the meaning that it has.")

_act("revise", "Give it another meaning. The old one stays in its history.", with_meaning=True)

_act("contest", "Stop its use until you revise or confirm it.")

_act("retire", "End its use, and keep its history.")


@symbols.command(context_settings=FORMS)
@click.argument("form")
@confirmations.yes
@as_json
def delete(form: str, yes: bool, as_json: bool) -> None:
    """Erase it and its etymology. The messages that it came from stay."""
    forget_and_erase.remove(True, {"symbol": form}, yes, as_json)


def _print_line(symbol: Symbol) -> None:
    guessed = symbol.private_etymology.provenance_status != "evidence_grounded" and str(symbol.current_interpretation)
    standing = tell(f"symbol.{symbol.status}") + f", {tell('symbol.guess')}" * bool(guessed)
    print(inert(symbol.form), paint(f"({standing})", "cyan"), inert(str(symbol.current_interpretation)))


def _print_whole(symbol: Symbol) -> None:
    _print_line(symbol)
    for side, text in asdict(symbol.current_interpretation).items():
        if text and side != "propositional":
            print(paint(f"  {tell(f'symbol.{side}')}:"), inert(text))
    for _, same in groupby(symbol.private_etymology.events, lambda event: event.seq):
        events = list(same)
        first = events[0]
        weak = f" · {tell(f'symbol.{first.weakness}')}" if first.weakness else ""
        print(paint(f"\n#{first.cites[0]} {local_time(first.at)}{weak}", "cyan"))
        for event in events:
            words = event.interpretation or (f"“{event.quote}”" if event.quote and event is first else "")
            print(inert(f"  {speaker(event.actor)} · {tell(f'symbol.did_{event.type}')} {words}".rstrip()))
