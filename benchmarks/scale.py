"""This benchmark prints start-up, memory and turn time with 1,000 and 1,000,000 entries, and with 5,000 notes.

    ./run python benchmarks/scale.py

Each life has 1,000 entries grown through the real resident, against the tests' instant stand-in, in a 4,000-token
window. For the long one, turns and sleeps of the same form are first appended straight to the ledger, with their
projections and search index. Times are medians of 21, taken in turns.
It runs for some minutes.
"""

import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import psutil

import homes
import install
import report
import samestream
from homes import command
from measures import interleaved
from samestream.core import entries as e
from samestream.core.entries import EntryDraft
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from support.standin import Answer, StandIn
from talk import prose

# Each life has this many entries piled up, and this many notes.
LIVES = {"1,000 entries": (0, 0), "1,000,000": (999_000, 0), "1,000 and 5,000 notes": (0, 5000)}


def pile_up(home: Path, entries: int) -> None:
    """Append entries straight to the ledger until it has about this many, which is far faster than talking.

    One real turn gives the form of a request and its usage. Each batch is 100 turns of five entries, and a sleep.
    """
    with samestream.connect(home=home) as line:
        line.say("Hello.")
    command(home, "stop")
    with Ledger(SQLite(home / "ledger.db", writable=True)) as ledger:
        request = ledger.latest(e.ModelRequest)
        usage = ledger.latest_body(e.Usage)
        summary = []
        while ledger.head.seq + 1 < entries:
            first = ledger.head.seq + 1
            drafts = []
            for turn in range(first, first + 500, 5):
                text = prose(f"message {turn}", 20)
                message = e.Message(text, clock="Mon 2027-01-04 09:00 UTC", line="line", key=str(turn))
                drafts += [
                    EntryDraft(message, "owner"),
                    EntryDraft(e.Turn(), cites=(-1,)),
                    EntryDraft(request.body),
                    EntryDraft(usage, cites=(-1,)),
                    EntryDraft(e.Reply(prose(f"answer {turn}", 60)), "agent", (-2, -4)),
                ]
            # A sleep cites a request, and then what it replaces: the last summary, and each message, turn and reply.
            replaced = [first + n for n in range(500) if n % 5 in (0, 1, 4)]
            sleep = e.Sleep(place=first, text=prose("summary", 60), why="target")
            drafts.append(EntryDraft(sleep, "agent", cites=(first + 2, *summary, *replaced)))
            summary = [ledger.append(drafts, request.view)[-1].seq]


def grow(home: Path, model: StandIn, turns: int = 195) -> None:
    """Take real turns through the resident."""
    with samestream.connect(home=home) as line:
        for turn in range(turns):
            line.say(prose(f"last {turn}", 20))
            model.requests.clear()


def start_ms(home: Path) -> float:
    """Stop the resident, and return the time that it takes to start."""
    command(home, "stop")
    began = time.perf_counter()
    command(home, "start")
    return (time.perf_counter() - began) * 1000


def turn_ms(home: Path) -> float:
    """Return the time of one turn over an open line."""
    with samestream.connect(home=home) as line:
        began = time.perf_counter()
        line.say("And another.")
        return (time.perf_counter() - began) * 1000


def memory_mb(home: Path) -> float:
    """Return the resident's RSS."""
    pid = next(int(row.split()[1]) for row in command(home, "status").splitlines() if row.startswith("pid"))
    return psutil.Process(pid).memory_info().rss / 1e6


def main() -> None:
    """Build the three lives, and print a row for each measurement."""
    install.compile_samestream()
    with StandIn(strict=False) as model, ExitStack() as stack:
        model.default = Answer(prose("answer", 60))
        lives = [stack.enter_context(homes.fresh(homes.standing_in(model.url, 4000))) for _ in LIVES]
        for home, (entries, notes) in zip(lives, LIVES.values(), strict=True):
            pile_up(home, entries)
            for n in range(notes):
                folder = home / "silt" / f"folder{n % 50}"
                folder.mkdir(exist_ok=True)
                (folder / f"note{n}.md").write_text(prose(f"note {n}", 60))
            grow(home, model)
        print(f"| | {' | '.join(LIVES)} |\n|---|--:|--:|--:|")
        for name, measure in (("start, ms", start_ms), ("turn, ms", turn_ms), ("memory, MB", memory_mb)):
            figures = interleaved(21, *(partial(measure, home) for home in lives))
            print(f"| {name} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main()
