"""This module shows a turn, or other long work, while it goes on."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeAlias, assert_never

from samestream.cli.terminal.output import print_notice, sanitize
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
from samestream.errors import relayed_error
from samestream.i18n import Phrase, tell

Update: TypeAlias = Phrase | Notice | ProgressEvent

BAR_CELLS = 20
COLUMNS_WITHOUT_TERMINAL = 100
MEGABYTE = 1e6
CLEAR_REST_OF_LINE = "\x1b[K"


def follow_turn(events: Iterable[TurnEvent], *, print_reply: bool) -> DoneEvent:
    """Show a turn's events as they come, and return its last. Raise the turn's error if it fails.

    With `print_reply`, the reply is printed as it streams. That suits only a terminal, since a step can begin again.
    """
    streamed_text = ""  # This is the text that has been printed since the last event of another kind.
    with progress_reporter() as report:
        for event in events:
            if streamed_text and not isinstance(event, DeltaEvent | DoneEvent):
                streamed_text = ""
                print()
            match event:
                case DeltaEvent() if print_reply:
                    streamed_text += event.text
                    print(sanitize(event.text), end="", flush=True)
                case DeltaEvent() | RestartEvent() | QuestionEvent():
                    pass
                case Notice() | ProgressEvent():
                    report(event)
                case ToolEvent():
                    print_notice(f"· {event.name} {event.path}")
                case FailedEvent():
                    raise relayed_error(event.code, event.message)
                case DoneEvent():
                    if streamed_text:
                        print()
                    elif print_reply:
                        print(sanitize(event.text))
                    _print_closing_notices(event)
                    return event
                case _:
                    assert_never(event)
    raise AssertionError("a turn's events end with a DoneEvent or a FailedEvent")


@contextmanager
def progress_reporter() -> Iterator[Callable[[Update], None]]:
    """Yield a function that shows notices and progress on stderr."""
    printer = _ProgressPrinter()
    try:
        yield printer.report
    finally:
        printer.end_bar()


def progress_bar(progress: ProgressEvent, columns: int) -> str:
    """Return a line with a bar, a percentage and as much of the label's end as fits in `columns`."""
    share = progress.done / progress.total
    filled_cells = "█" * round(share * BAR_CELLS)
    figures = f"{filled_cells:░<{BAR_CELLS}} {share:4.0%} "
    # An event does not name its unit, so a total this large is taken to be bytes.
    if progress.total > MEGABYTE:
        figures += f"{progress.done / MEGABYTE:,.0f}/{progress.total / MEGABYTE:,.0f} MB "
    label_columns = max(columns - len(figures) - 1, 1)
    return figures + sanitize(progress.label)[-label_columns:]


class _ProgressPrinter:
    """This prints progress as a bar that is redrawn on a terminal, and elsewhere as one line for each tenth."""

    def __init__(self) -> None:
        self._is_bar_open = False  # The cursor is still on the bar's line.
        self._last_label = ""
        self._last_tenth: int | None = None

    def report(self, update: Update) -> None:
        """Show one notice, or the latest state of the progress."""
        if isinstance(update, ProgressEvent):
            if sys.stderr.isatty():
                self._redraw_bar(update)
            else:
                self._print_if_new_tenth(update)
            return
        self.end_bar()
        print_notice(update.message if isinstance(update, Notice) else str(update))

    def end_bar(self) -> None:
        """Leave the bar's line, so that what is printed next does not run into it."""
        if self._is_bar_open:
            print(file=sys.stderr)
        self._is_bar_open = False

    def _redraw_bar(self, progress: ProgressEvent) -> None:
        bar = progress_bar(progress, shutil.get_terminal_size().columns)
        print(f"\r{bar}{CLEAR_REST_OF_LINE}", end="", file=sys.stderr, flush=True)
        self._is_bar_open = True
        if progress.done == progress.total:
            self.end_bar()

    def _print_if_new_tenth(self, progress: ProgressEvent) -> None:
        tenth = progress.done * 10 // progress.total
        if progress.label == self._last_label and tenth == self._last_tenth:
            return
        self._last_label = progress.label
        self._last_tenth = tenth
        print_notice(progress_bar(progress, COLUMNS_WITHOUT_TERMINAL))


def _print_closing_notices(done: DoneEvent) -> None:
    """Say why the reply stopped short, if it did, and how to save each file that came with it."""
    if done.stop != "end":
        print_notice(tell(f"stop.{done.stop}"))
    for file in done.files:
        print_notice(tell("attached.came", name=file.name, save=f"samestream save {file.seq}"))
