"""Plain output: data to stdout, notices to stderr."""

import os
import re
import shutil
import sys
import textwrap
from datetime import UTC

import click
import msgspec

from samestream.core.api.bench import BenchReport
from samestream.core.api.history import LoggedEntry
from samestream.core.api.models import UsageRow
from samestream.core.api.status import Status
from samestream.core.text import clipped
from samestream.core.times import dated
from samestream.i18n import local_time, tell

CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
SHOWN = (
    "message", "reply", "remark", "tool_call", "tool_result", "failure", "drop", "model_choice", "recovery", "sleep",
    "setback", "recall", "candidate", "imported", "forget", "erase", "visit", "closed", "manner", "opinion", "file",
    "sign", "order", "outcome", "bulletin", "handover", "archive", "rotation", "import",
)  # fmt: skip
LONGEST_ASIDE = 300


def inert(text: str) -> str:
    """Text from a model or a file must not steer the terminal."""
    return CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def paint(text: str, colour: str | None = None, *, to_stderr: bool = False) -> str:
    if os.environ.get("NO_COLOR") or not (sys.stderr if to_stderr else sys.stdout).isatty():
        return inert(text)
    return click.style(inert(text), fg=colour, dim=colour is None)


def note(text: str, colour: str | None = None) -> None:
    if sys.stderr.isatty() and text.isascii() and "\n" not in text:
        text = textwrap.fill(text, shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False)
    print(paint(text, colour, to_stderr=True), file=sys.stderr)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def print_status(status: Status, trust: str | None) -> None:
    shown = msgspec.structs.asdict(status) | {"state": status.state or tell("terminal.stopped"), "trust": trust}
    del shown["channels"], shown["answering"], shown["steerable"], shown["problem"]
    for each in status.channels:
        shown[each.name] = each.problem or tell(
            "channel.well" if each.paired else "channel.unpaired", channel=each.name
        )
    shown |= {
        "waiting": len(status.waiting) or None,
        "sleeping": status.sleeping or None,
        "orders": status.orders or None,
    }
    for name, value in shown.items():
        if value is not None:
            print(f"{name:<13}{inert(str(value))}")
    if status.problem:
        note(status.problem, colour="yellow")


def speaker(actor: str) -> str:
    return tell(f"terminal.{actor}") if actor in ("owner", "agent", "resident", "tool") else actor


def print_entry(entry: LoggedEntry) -> None:
    if entry.kind == "delivery" and (state := (entry.body or {}).get("state")) in (
        "repeated",
        "unknown",
        "refused",
        "withheld",
    ):
        print(paint(f"#{entry.seq} {local_time(entry.at)} {tell(f'delivery.{state}', seq=entry.cites[0])}"), end="\n\n")
    edit = entry.kind == "memory_commit" and (entry.cites or str((entry.body or {}).get("path")).startswith("silt/"))
    if (entry.text and (entry.kind in SHOWN or edit)) or entry.kind in ("message", "reply"):
        spoken, at = entry.kind in ("message", "reply", "remark", "imported", "opinion"), entry.at
        who = speaker(entry.actor) if spoken else entry.kind
        if entry.body and (name := entry.body.get("model") or entry.body.get("speaker")):
            who = f"{name} ({tell('route.opinion' if entry.kind == 'opinion' else 'terminal.guest')})"
        if entry.kind == "imported" and entry.body:
            who = f"{entry.body['speaker']} ({tell('standing.imported')})"
            at = dated(entry.body["at"], UTC).isoformat()
        standing = f" ({tell(f'standing.{entry.standing}')})" if entry.standing not in (None, "seen") else ""
        print(paint(f"#{entry.seq} {local_time(at)} {who}{standing}", "cyan"))
        brief = clipped(entry.text, LONGEST_ASIDE)
        print(inert(entry.text) if spoken else paint(brief), end="\n\n")


def print_diff(diff: str) -> None:
    for line in diff.splitlines():
        print(paint(line, "green" if line.startswith("+") else "red"))


def print_usage(found: list[UsageRow]) -> None:
    def figures(some: list[UsageRow]) -> list[str]:
        counts = [
            (each.requests, each.input_tokens, each.cached_tokens, each.output_tokens, each.cost) for each in some
        ]
        requests, given, cached, output, cost = map(sum, zip(*counts, strict=True))
        return [f"{requests:,}", f"{given:,}", f"{cached / max(given, 1):.0%}", f"{output:,}", f"{cost:,.4f}"]

    if not found:
        return note(tell("usage.none"))
    rows = [tell("usage.heads").split(",")]
    rows += [[str(each.day), inert(each.model), tell(f"usage.{each.purpose}"), *figures([each])] for each in found]
    rows.append([tell("usage.total"), "", "", *figures(found)])
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(head, justify="right" if n > 2 else "left") for n, head in enumerate(rows[0])), box=None)
    for row in rows[1:]:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)
    if held := sum(each.held for each in found):
        note(tell("usage.held", held=held))


def print_context(context: BenchReport) -> None:
    for passage in context.passages:
        print(paint(f"── {passage.role}", "cyan"), inert(passage.text), sep="\n", end="\n\n")
    note(tell("terminal.context", seq=context.seq, model=context.model, tokens=context.tokens, window=context.window))
