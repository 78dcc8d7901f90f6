"""This benchmark prints recall's p95 beside that of a plain FTS5 OR query, at 100,000 and 1,000,000 messages.

    ./run python benchmarks/recall_speed.py FOLDER [SIZE...] [--against OTHER_CHECKOUT/.venv]

FOLDER is as for recall.py. Its English histories are repeated, with their days moved on, up to each size, so words are
as common as they really are and none is rarer than once in 3,000 messages. The queries are 100 of its questions, drawn
with a fixed seed. Samestream is timed through the Python client and the resident; the plain query (stemmed, all words,
best 10 by bm25) in this process. They take turns, after one untimed query each. With --against, another version of
Samestream takes the place of the plain query, with a home, a resident and a client of its own.
"""

import argparse
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import TypeAlias

import homes
import install
import report
from recall import lines

Timer: TypeAlias = Callable[[str], float]  # It asks a question, and returns the milliseconds that took.

# This runs in a version's own environment. It searches for each line of its input, and prints the time that it took.
CLIENT = """
import sys, time, samestream
with samestream.connect() as line:
    for question in sys.stdin:
        began = time.perf_counter()
        assert line.recall(question.strip()), question
        print((time.perf_counter() - began) * 1000, flush=True)
"""


def history(folder: Path, size: int) -> Iterator[dict]:
    """Yield this many messages, repeating the folder's histories with their days spread over ten years."""
    messages = [line for path in sorted(folder.glob("locomo-*[0-9].jsonl")) for line in lines(path)]
    at = datetime(2016, 1, 1)
    step = timedelta(days=3650) / size
    previous_day = ""
    for n, line in enumerate(islice(cycle(messages), size)):
        day = line["at"][:10]
        if day == previous_day:
            at += timedelta(seconds=1)
        else:
            at = datetime(2016, 1, 1) + step * n
        previous_day = day
        yield line | {"id": str(n), "at": at.isoformat()}


@contextmanager
def recall_timer(environment: Path, home: Path) -> Iterator[Timer]:
    """Time recall in a home, through the client of the version that is installed in the environment."""
    env = os.environ | {"SAMESTREAM_HOME": str(home)}
    command = [environment / "bin" / "python", "-c", CLIENT]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:

        def time_ms(question: str) -> float:
            print(question, file=client.stdin, flush=True)
            return float(client.stdout.readline())

        yield time_ms


@contextmanager
def imported(environment: Path, file: Path) -> Iterator[Timer]:
    """Import the history into a new home with the version in the environment, and time recall there."""
    with homes.fresh() as home:
        env = os.environ | {"SAMESTREAM_HOME": str(home)}
        program = environment / "bin" / "samestream"
        try:
            subprocess.run([program, "import", file], env=env, capture_output=True, check=True)
            with recall_timer(environment, home) as timer:
                yield timer
        finally:
            subprocess.run([program, "stop"], env=env, capture_output=True, check=True)


@contextmanager
def plain_timer(file: Path) -> Iterator[Timer]:
    """Time a plain OR query over the history."""
    with closing(sqlite3.connect(file.with_name("plain.db"))) as plain:
        with plain, file.open() as messages:
            plain.execute("CREATE VIRTUAL TABLE said USING fts5(text, tokenize=porter)")
            plain.executemany("INSERT INTO said VALUES (?)", ([json.loads(line)["text"]] for line in messages))

        def time_ms(question: str) -> float:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
            began = time.perf_counter()
            assert plain.execute("SELECT text FROM said WHERE said MATCH ? ORDER BY rank LIMIT 10", [words]).fetchall()
            return (time.perf_counter() - began) * 1000

        yield time_ms


def compare(ours: Timer, theirs: Timer, questions: list[str]) -> str:
    """Ask both in turns, and return the table's cells."""
    # The first pair only fills the caches.
    pairs = [(ours(question), theirs(question)) for question in [questions[0], *questions]]
    our_times, their_times = zip(*pairs[1:], strict=True)
    our_p95, their_p95 = (quantiles(times, n=20)[-1] for times in (our_times, their_times))
    cells = [f"{ms:.1f}" for ms in (median(our_times), our_p95, median(their_times), their_p95)]
    return " | ".join([*cells, f"{our_p95 / their_p95:.3f}"])


def measure(folder: Path, size: int, questions: list[str], against: Path | None) -> str:
    """Import a history of this size, time both kinds of query, and return the table's row."""
    install.CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=install.CACHE) as scratch:
        file = Path(scratch, "history.jsonl")
        with file.open("w") as out:
            out.writelines(json.dumps(line) + "\n" for line in history(folder, size))
        began = time.perf_counter()
        with imported(Path(sys.prefix), file) as ours:
            import_seconds = time.perf_counter() - began
            with imported(against, file) if against else plain_timer(file) as theirs:
                return f"| {size:,} | {compare(ours, theirs, questions)} | {import_seconds:.0f} |"


def draw_questions(folder: Path) -> list[str]:
    questions = [line["text"] for path in sorted(folder.glob("locomo-*.questions.jsonl")) for line in lines(path)]
    return random.Random(0).sample(questions, 100)


def main() -> None:
    """Print a row for each size, with the same 100 questions in each."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=int, nargs="*", default=[100_000, 1_000_000])
    parser.add_argument("--against", type=Path, metavar="ENVIRONMENT", help="the other version's virtual environment")
    arguments = parser.parse_args()

    other = "other" if arguments.against else "plain"
    print(f"| messages | median, ms | p95, ms | {other} median | {other} p95 | ratio of p95s | import, s |")
    print("|--:" * 7 + "|")
    for size in arguments.sizes:
        print(measure(arguments.folder, size, draw_questions(arguments.folder), arguments.against), flush=True)
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main()
