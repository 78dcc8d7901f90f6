"""This benchmark prints recall's p95 beside that of a plain FTS5 OR query, at 100,000 and 1,000,000 messages.

    ./run python benchmarks/recall_speed.py FOLDER [SIZE...]

FOLDER is as for recall.py. Its English histories are repeated, with their days moved on, up to each size, so words are
as common as they really are and none is rarer than once in 3,000 messages. The queries are 100 of its questions, drawn
with a fixed seed. Samestream is timed through the Python client and the resident; the plain query (stemmed, all words,
best 10 by bm25) in this process. They take turns, after one untimed query each.
"""

import json
import random
import re
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import homes
import report
import samestream
from recall import lines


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


def time_ms(ask: Callable[[str], list], question: str) -> float:
    began = time.perf_counter()
    assert ask(question), question
    return (time.perf_counter() - began) * 1000


def measure(folder: Path, size: int, questions: list[str]) -> str:
    """Import a history of this size, time both kinds of query, and return the table's row."""
    with homes.fresh() as home:
        file = home.with_name("history.jsonl")
        with file.open("w") as out:
            out.writelines(json.dumps(line) + "\n" for line in history(folder, size))
        began = time.perf_counter()
        homes.command(home, "import", str(file))
        seconds = time.perf_counter() - began
        plain = sqlite3.connect(home.with_name("plain.db"))
        with plain:
            plain.execute("CREATE VIRTUAL TABLE said USING fts5(text, tokenize=porter)")
            plain.executemany("INSERT INTO said VALUES (?)", ([line["text"]] for line in history(folder, size)))

        def or_query(question: str) -> list:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
            return plain.execute("SELECT text FROM said WHERE said MATCH ? ORDER BY rank LIMIT 10", [words]).fetchall()

        with samestream.connect(home=home) as line:
            pairs = [
                (time_ms(line.recall, question), time_ms(or_query, question)) for question in [questions[0], *questions]
            ]
    # The first pair only fills the caches.
    ours, theirs = zip(*pairs[1:], strict=True)
    p95 = [quantiles(times, n=20)[-1] for times in (ours, theirs)]
    figures = f"{median(ours):.1f} | {p95[0]:.1f} | {median(theirs):.0f} | {p95[1]:.0f} | {p95[0] / p95[1]:.3f}"
    return f"| {size:,} | {figures} | {seconds:.0f} |"


def main(folder: Path, sizes: list[int]) -> None:
    """Print a row for each size, with the same 100 questions in each."""
    questions = [line["text"] for path in sorted(folder.glob("locomo-*.questions.jsonl")) for line in lines(path)]
    print("| messages | median, ms | p95, ms | plain median | plain p95 | ratio of p95s | import, s |")
    print("|--:" * 7 + "|")
    for size in sizes:
        print(measure(folder, size, random.Random(0).sample(questions, 100)), flush=True)
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]), [*map(int, sys.argv[2:])] or [100_000, 1_000_000])
    else:
        sys.exit(__doc__)
