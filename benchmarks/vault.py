"""This benchmark prints what a large vault costs: the first reply, later turns, memory, indexing and a restart.

    ./run python benchmarks/vault.py [--notes 50000] [--folders 500]

`silt/` is a link to a vault of generated notes, of 20 to 400 words each, which the resident has never seen. The model
is the tests' instant stand-in. A first reply is one `samestream say` from cold, with the start of the resident. Later
turns go over an open line, in turns with those of an empty home, and are medians of 41. Memory is the resident's peak.
"""

import argparse
import random
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median

import psutil

import homes
import install
import report
import samestream
from homes import command
from support.standin import Answer, StandIn

WINDOW = 200_000
TURNS = 41
VOCABULARY = 40_000
POLL_SECONDS = 1


def write_vault(vault: Path, note_count: int, folder_count: int) -> None:
    """Write notes whose words are as unevenly frequent as those of a language."""
    chance = random.Random(0)
    words = ["".join(chance.choices("aeioubcdfghklmnprst", k=chance.randint(3, 9))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    for number in range(note_count):
        folder = vault / f"area{number % folder_count % 20}" / f"topic{number % folder_count}"
        folder.mkdir(parents=True, exist_ok=True)
        line_count = min(2 + int(chance.expovariate(1 / 10)), 40)
        lines = [" ".join(chance.choices(words, cum_weights=weights, k=10)) for _ in range(line_count)]
        (folder / f"note {number}.md").write_text("\n".join([f"# Note {number}", *lines, ""]))


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def status_of(home: Path) -> dict[str, str]:
    return dict(row.split(maxsplit=1) for row in command(home, "status").splitlines())


def peak_mb(home: Path) -> float:
    """Return the most memory that the resident has had, or its present memory where the system keeps no such figure."""
    pid = int(status_of(home)["pid"])
    status = Path(f"/proc/{pid}/status")
    if not status.exists():
        return psutil.Process(pid).memory_info().rss / 1e6
    peak_row = next(row for row in status.read_text().splitlines() if row.startswith("VmHWM"))
    return int(peak_row.split()[1]) * 1024 / 1e6


def turn_ms(*turns: Callable[[], object], count: int = TURNS) -> list[float]:
    """Return the median time of each kind of turn. They alternate, so that load on the machine hits all alike."""
    samples: list[list[float]] = [[] for _ in turns]
    for _ in range(count):
        for turn, taken in zip(turns, samples, strict=True):
            time.sleep(0.02)
            taken.append(seconds_of(turn) * 1000)
    return [median(taken) for taken in samples]


def turns_after_edits(lines: list[samestream.Line], notes: list[Path]) -> list[float]:
    """Return the median time of a turn that comes straight after an edit, and check that the last one was seen."""

    def edit_and_say(line: samestream.Line, note: Path) -> None:
        note.write_text(f"Edited at {time.time_ns()}.\n")
        line.say("And another.")

    figures = turn_ms(*(partial(edit_and_say, line, note) for line, note in zip(lines, notes, strict=True)))
    for line, note in zip(lines, notes, strict=True):
        assert line.recall(note.read_text())[0].text == note.read_text().strip()
    return figures


def measure(empty: Path, large: Path) -> dict[str, list[float]]:
    """Return each figure for the empty home and for the one with the vault."""
    both = [empty, large]
    figures = {"first reply from cold, s": [seconds_of(partial(command, home, "say", "Hello.")) for home in both]}
    began = time.perf_counter()
    with ExitStack() as stack:
        lines = [stack.enter_context(samestream.connect(home=home)) for home in both]
        turns = [partial(line.say, "And another.") for line in lines]
        figures["turn while indexing, ms"] = turn_ms(*turns, count=11)
        while "indexing" in status_of(large):
            time.sleep(POLL_SECONDS)
        figures["indexing, s"] = [0, time.perf_counter() - began]
        figures["later turn, ms"] = turn_ms(*turns)
        figures["turn straight after an edit, ms"] = turns_after_edits(lines, [home / "silt/a.md" for home in both])
    figures["peak memory, with indexing, MB"] = [peak_mb(home) for home in both]

    for home in both:
        command(home, "stop")
    figures["first reply after a restart, s"] = [seconds_of(partial(command, home, "say", "Again.")) for home in both]
    figures["first search after that, s"] = [seconds_of(partial(command, home, "recall", "note 7")) for home in both]
    figures["peak memory after a restart, MB"] = [peak_mb(home) for home in both]
    return figures


def main() -> None:
    """Build the two homes, and print a row for each measurement."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--notes", type=int, default=50_000)
    parser.add_argument("--folders", type=int, default=500)
    arguments = parser.parse_args()

    install.compile_samestream()
    with StandIn(strict=False) as model, ExitStack() as stack:
        model.default = Answer("Noted.")
        config = homes.standing_in(model.url, WINDOW)
        empty = stack.enter_context(homes.fresh(config))
        large = stack.enter_context(homes.fresh(config))
        write_vault(large.parent / "vault", arguments.notes, arguments.folders)
        (large / "silt").symlink_to(large.parent / "vault")
        figures = measure(empty, large)

    print(f"| | empty home | {arguments.notes:,} notes |\n|---|--:|--:|")
    for name, pair in figures.items():
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in pair)} |")
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main()
