"""Showing a turn, or other long work, as it goes."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import assert_never

from samestream.cli.terminal.output import inert, note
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
from samestream.errors import relayed
from samestream.i18n import Phrase, tell


@contextmanager
def reporter() -> Iterator[Callable[[Phrase | Notice | ProgressEvent], None]]:
    """Shows notices, and progress as a bar on a terminal or as a line for each tenth elsewhere."""
    last: tuple[str, int] | None = None
    open_line = False

    def end_line() -> None:
        nonlocal open_line
        if open_line:
            print(file=sys.stderr)
        open_line = False

    def report(item: Phrase | Notice | ProgressEvent) -> None:
        nonlocal last, open_line
        if not isinstance(item, ProgressEvent):
            end_line()
            note(item.message if isinstance(item, Notice) else str(item))
        elif sys.stderr.isatty():
            print(f"\r{bar(item, shutil.get_terminal_size().columns)}\x1b[K", end="", file=sys.stderr, flush=True)
            open_line = True
            if item.done == item.total:
                end_line()
        elif last != (last := (item.label, item.done * 10 // item.total)):
            note(bar(item, 100))

    try:
        yield report
    finally:
        end_line()


def bar(progress: ProgressEvent, columns: int) -> str:
    share = progress.done / progress.total
    size = f" {progress.done / 1e6:,.0f}/{progress.total / 1e6:,.0f} MB" if progress.total > 1e6 else ""
    figures = f"{'█' * round(share * 20):░<20} {share:4.0%}{size} "
    return figures + inert(progress.label)[-max(columns - len(figures) - 1, 1) :]


def follow(events: Iterable[TurnEvent], preview: bool) -> DoneEvent:
    """Show a turn as it goes. With `preview` the text is printed too."""
    shown = ""
    with reporter() as report:
        for event in events:
            if shown and not isinstance(event, DeltaEvent | DoneEvent):
                shown = ""
                print()
            match event:
                case DeltaEvent() if preview:
                    shown += event.text
                    print(inert(event.text), end="", flush=True)
                case DeltaEvent() | RestartEvent():
                    pass
                case Notice() | ProgressEvent():
                    report(event)
                case ToolEvent():
                    note(f"· {event.name} {event.path}")
                case FailedEvent():
                    raise relayed(event.code, event.message)
                case DoneEvent():
                    if preview:
                        print("" if shown else inert(event.text))
                    if event.stop != "end":
                        note(tell(f"stop.{event.stop}"))
                    for file in event.files:
                        note(tell("attached.came", name=file.name, save=f"samestream save {file.seq}"))
                    return event
                case _:
                    assert_never(event)
    raise AssertionError("events end with Done or Failed")
