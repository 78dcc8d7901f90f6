"""This module draws what the chat shows: the scrollback, the reply that is being written, and the status line."""

import shutil
import time
from collections.abc import Sequence
from typing import assert_never

from samestream.cli.chat.print_lock import PRINT_LOCK
from samestream.cli.terminal.markdown import print_wrapped, render_markdown, split_finished
from samestream.cli.terminal.output import join_facts, paint, sanitize
from samestream.cli.terminal.progress import progress_bar
from samestream.cli.trust.contract_summary import summarize_contract
from samestream.core.api.events import (
    DeltaEvent,
    DoneEvent,
    FailedEvent,
    Notice,
    ProgressEvent,
    QuestionEvent,
    RestartEvent,
    ToolEvent,
    TurnEvent,
)
from samestream.core.api.history import LoggedEntry
from samestream.core.api.status import Status
from samestream.core.api.work import OrderInfo, WorkUpdate
from samestream.core.identity.handshake import Receipt
from samestream.errors import InterruptionError, class_for
from samestream.i18n import tell

PROMPT = "› "

# A message of the owner's with more lines than the first number is shown cut down to the second.
MAX_MESSAGE_LINES = 20
SHORTENED_MESSAGE_LINES = 10
MAX_PAST_NOTICE_CHARS = 300
ROWS_KEPT_FOR_PROMPT = 8
PERSONA_ID_CHARS = 8
NODE_NAME_CHARS = 16


class Screen:
    """This holds what the chat is showing.

    The `show_` methods print to the scrollback, where text cannot be changed. A streaming reply gets there one Markdown
    block at a time. Its last block may still grow, so that is drawn above the prompt, again and again.
    """

    def __init__(self) -> None:
        self.status = Status()
        self.status_fetched_at = time.time()
        self._unfinished_block = ""
        self._has_streamed = False  # Some of the present step's text has come in pieces.
        self._progress: ProgressEvent | None = None

    def show_owner_message(self, text: str, file_names: Sequence[str] = ()) -> None:
        """Show what the owner entered, after the names of its attachments."""
        file_labels = [f"[{name}]" for name in file_names]
        lines = sanitize(" ".join([*file_labels, text])).split("\n")
        if len(lines) > MAX_MESSAGE_LINES:
            hidden_count = len(lines) - SHORTENED_MESSAGE_LINES
            lines = lines[:SHORTENED_MESSAGE_LINES]
            lines.append(tell("terminal.more_lines", count=hidden_count))
        print(paint(PROMPT + "\n  ".join(lines), "cyan"), end="\n\n")

    def show_notice(self, text: str, colour: str | None = None) -> None:
        with PRINT_LOCK:
            print_wrapped(text, colour, end="\n\n")

    def show_order(self, order: OrderInfo) -> None:
        """Show all that an order would do, exactly as it is, before a key can approve it."""
        with PRINT_LOCK:
            print(paint(tell("work.asks", seq=order.seq), "cyan"), sanitize(order.shown), sep="\n", end="\n\n")

    def show_update(self, update: WorkUpdate) -> None:
        """Show what has come between turns. A report looks like any other reply."""
        if not update.is_reply:
            self.show_notice(update.text, "cyan")
            return
        _print_markdown(update.text)
        for seq, name in update.files.items():
            self.show_notice(tell("attached.came", name=name, save=f"/save {seq}"))

    def show_past_entry(self, entry: LoggedEntry) -> None:
        """Show a message, reply, bulletin or failure from before the chat was opened."""
        if not entry.body:
            self.show_notice(f"({tell('standing.erased')})")
        elif entry.kind == "bulletin" or entry.body.get("source"):
            # A message that has a source came from a job, a webhook or an order's result, and not from the owner.
            self.show_notice(entry.text[:MAX_PAST_NOTICE_CHARS])
        elif entry.kind == "message":
            file_names = [file["name"] for file in entry.body.get("files", ())]
            self.show_owner_message(entry.text, file_names)
        elif entry.kind == "reply":
            print(render_markdown(entry.text), end="\n\n")
        else:
            self.show_notice(tell(f"cause.{entry.body['cause']}"))

    def show_event(self, event: TurnEvent) -> None:
        """Show one live event of a turn."""
        self._progress = None
        match event:
            case DeltaEvent():
                self._add_streamed_text(event.text)
            case RestartEvent():
                self._unfinished_block = ""
                self._has_streamed = False
                self.show_notice(tell("terminal.restart"))
            case ProgressEvent():
                self._progress = event
            case Notice():
                self._flush_unfinished_block()
                self.show_notice(event.message)
            case ToolEvent():
                self._end_step()
                self.show_notice(f"· {event.name} {event.path}")
            case QuestionEvent():
                self._end_step()
            case DoneEvent():
                self._show_turn_end(event)
            case FailedEvent():
                self._end_step()
                colour = None if class_for(event.code) is InterruptionError else "red"
                self.show_notice(event.message, colour)
            case _:
                assert_never(event)

    def above_prompt(self, *, is_busy: bool) -> str:
        """Return the live text above the prompt: progress, the reply's last block, or what the agent is doing."""
        columns, rows = shutil.get_terminal_size()
        # The other thread may change these at any moment, so each is read once.
        progress = self._progress
        block = self._unfinished_block.strip("\n")
        if progress:
            return progress_bar(progress, columns) + "\n\n"
        if block:
            lines = render_markdown(block).split("\n")
            free_rows = max(rows - ROWS_KEPT_FOR_PROMPT, 1)
            return "\n".join(lines[-free_rows:]) + "\n\n"
        if self.status.sleeping:
            return paint(tell("terminal.sleeping")) + "\n\n"
        if is_busy:
            return paint(tell("terminal.thinking")) + "\n\n"
        return ""

    def status_line(self, receipt: Receipt) -> str:
        """Return the line below the prompt. Its persona and node come from the last verified receipt."""
        status = self.status
        window = status.window or 1
        bench_share = (status.bench_tokens or 0) / window
        contract = ""
        if status.trust:
            contract = summarize_contract(status.trust, seconds_since_fetch=time.time() - self.status_fetched_at)
        facts = join_facts(
            receipt.persona_id[:PERSONA_ID_CHARS],
            receipt.node[:NODE_NAME_CHARS],
            status.model or receipt.model,
            contract,
            tell("terminal.bench", share=bench_share, window=window),
        )
        return sanitize(f" ✓ {facts}")

    def _add_streamed_text(self, text: str) -> None:
        self._has_streamed = True
        self._unfinished_block += text.replace("\r", "")
        # Only the end of a line can finish a block, so other pieces are spared the parse.
        if "\n" in text:
            blocks = split_finished(self._unfinished_block)
            self._unfinished_block = blocks.unfinished
            _print_markdown(blocks.finished)

    def _show_turn_end(self, done: DoneEvent) -> None:
        """Show the rest of the reply, why it stopped short if it did, and the files that came with it."""
        if not self._has_streamed:
            self._unfinished_block = done.text
        self._end_step()
        if done.stop != "end":
            self.show_notice(tell(f"stop.{done.stop}"))
        for file in done.files:
            self.show_notice(tell("attached.came", name=file.name, save=f"/save {file.seq}"))

    def _end_step(self) -> None:
        self._flush_unfinished_block()
        self._has_streamed = False

    def _flush_unfinished_block(self) -> None:
        # It is cleared first, or a redraw could show it both in the scrollback and above the prompt.
        block = self._unfinished_block
        self._unfinished_block = ""
        _print_markdown(block)


def _print_markdown(text: str) -> None:
    if text.strip():
        with PRINT_LOCK:
            print(render_markdown(text), end="\n\n")
