"""What the chat shows: the scrollback, the reply being written, and the status line."""

import shutil
import time
from collections.abc import Sequence
from typing import assert_never

from samestream.cli.terminal.markdown import drawn, print_wrapped, split_finished
from samestream.cli.terminal.output import inert, paint
from samestream.cli.terminal.progress import bar
from samestream.cli.trust.contract_summary import brief
from samestream.core.api.events import (
    DeltaEvent,
    DoneEvent,
    FailedEvent,
    Notice,
    ProgressEvent,
    RestartEvent,
    ToolEvent,
    TurnEvent,
)
from samestream.core.api.history import LoggedEntry
from samestream.core.api.status import Status
from samestream.core.identity.handshake import Receipt
from samestream.i18n import tell

PROMPT = "› "


class Screen:
    def __init__(self) -> None:
        self.status, self.status_at = Status(), time.time()
        self._tail = ""  # the block of the reply that may still grow
        self._streamed = False
        self._progress: ProgressEvent | None = None

    def show_own(self, text: str, files: Sequence[str] = ()) -> None:
        lines = inert(" ".join([*(f"[{name}]" for name in files), text])).split("\n")
        shown = lines if len(lines) <= 20 else [*lines[:10], tell("terminal.more_lines", count=len(lines) - 10)]
        print(paint(PROMPT + "\n  ".join(shown), "cyan"), end="\n\n")

    def show_note(self, text: str, colour: str | None = None) -> None:
        print_wrapped(text, colour, end="\n\n")

    def show_past(self, entry: LoggedEntry) -> None:
        if not entry.body:
            self.show_note(f"({tell('standing.erased')})")
        elif entry.kind == "bulletin" or entry.body.get("source"):
            self.show_note(entry.text[:300])
        elif entry.kind == "message":
            self.show_own(entry.text, [each["name"] for each in entry.body.get("files", ())])
        elif entry.kind == "reply":
            print(drawn(entry.text), end="\n\n")
        else:
            self.show_note(tell(f"cause.{entry.body['cause']}"))

    def show(self, event: TurnEvent) -> None:
        self._progress = None
        match event:
            case DeltaEvent():
                self._streamed = True
                self._tail += event.text.replace("\r", "")
                if "\n" in event.text:
                    finished, self._tail = split_finished(self._tail)
                    self._settle(finished)
            case RestartEvent():
                self._tail, self._streamed = "", False
                self.show_note(tell("terminal.restart"))
            case ProgressEvent():
                self._progress = event
            case Notice():
                self._flush()
                self.show_note(event.message)
            case ToolEvent():
                self._flush()
                self._streamed = False
                self.show_note(f"· {event.name} {event.path}")
            case DoneEvent():
                self._tail = self._tail if self._streamed else event.text
                self._flush()
                self._streamed = False
                if event.stop != "end":
                    self.show_note(tell(f"stop.{event.stop}"))
                for file in event.files:
                    self.show_note(tell("attached.came", name=file.name, save=f"/save {file.seq}"))
            case FailedEvent():
                self._flush()
                self._streamed = False
                self.show_note(event.message, None if event.code == "cause.interrupted" else "red")
            case _:
                assert_never(event)

    def above_prompt(self, busy: bool) -> str:
        columns, rows = shutil.get_terminal_size()
        if progress := self._progress:
            return bar(progress, columns) + "\n\n"
        if tail := self._tail.strip("\n"):
            return "\n".join(drawn(tail).split("\n")[-max(rows - 8, 1) :]) + "\n\n"
        if self.status.sleeping:
            return paint(tell("terminal.sleeping")) + "\n\n"
        return paint(tell("terminal.thinking")) + "\n\n" if busy else ""

    def status_line(self, receipt: Receipt) -> str:
        used, window = self.status.bench_tokens or 0, self.status.window or 1
        bench = tell("terminal.bench", share=used / window, window=window)
        trust = brief(self.status.trust, time.time() - self.status_at) if self.status.trust else ""
        parts = [receipt.persona_id[:8], receipt.node[:16], self.status.model or receipt.model, trust, bench]
        return inert(" ✓ " + " · ".join(filter(None, parts)))

    def _flush(self) -> None:
        tail, self._tail = self._tail, ""
        self._settle(tail)

    def _settle(self, text: str) -> None:
        if text.strip():
            print(drawn(text), end="\n\n")
