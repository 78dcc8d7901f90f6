"""Recall's p95 beside a plain FTS5 OR query, at 100,000 and 1,000,000 messages. Prints a Markdown table.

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
    said = [line for path in sorted(folder.glob("locomo-*[0-9].jsonl")) for line in lines(path)]
    at = datetime(2016, 1, 1)
    step = timedelta(days=3650) / size
    before = ""
    for n, line in enumerate(islice(cycle(said), size)):
        at = at + timedelta(seconds=1) if line["at"][:10] == before else datetime(2016, 1, 1) + step * n
        before = line["at"][:10]
        yield line | {"id": str(n), "at": at.isoformat()}


def ms(ask: Callable[[str], list], question: str) -> float:
    began = time.perf_counter()
    assert ask(question), question
    return (time.perf_counter() - began) * 1000


def measure(folder: Path, size: int, questions: list[str]) -> str:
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
            pairs = [(ms(line.recall, each), ms(or_query, each)) for each in [questions[0], *questions]][1:]
    ours, theirs = zip(*pairs, strict=True)
    high = [quantiles(times, n=20)[-1] for times in (ours, theirs)]
    figures = f"{median(ours):.1f} | {high[0]:.1f} | {median(theirs):.0f} | {high[1]:.0f} | {high[0] / high[1]:.3f}"
    return f"| {size:,} | {figures} | {seconds:.0f} |"


def main(folder: Path, sizes: list[int]) -> None:
    asked = [line["text"] for path in sorted(folder.glob("locomo-*.questions.jsonl")) for line in lines(path)]
    print("| messages | median, ms | p95, ms | plain median | plain p95 | ratio of p95s | import, s |")
    print("|--:" * 7 + "|")
    for size in sizes:
        print(measure(folder, size, random.Random(0).sample(asked, 100)), flush=True)
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    if sys.argv[1:]:
        main(Path(sys.argv[1]), [*map(int, sys.argv[2:])] or [100_000, 1_000_000])
    else:
        sys.exit(__doc__)
