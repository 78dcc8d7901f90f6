"""This benchmark prints a table of how much of the evidence for a question is among the top 10 hits of recall.

    ./run python benchmarks/recall.py FOLDER

FOLDER holds SET-N.jsonl, one history as `samestream import` reads it, and SET-N.questions.jsonl, with lines of
{text, evidence, category}. Each history is imported into a home of its own. A question scores the share of its evidence
among the top 10 hits, one message a hit, and a set scores the mean over its questions.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

import homes
import samestream


def lines(path: Path) -> list[dict]:
    """Return the objects in a JSON Lines file."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def main(folder: Path) -> None:
    """Score every question in the folder, and print the means by set, category and history."""
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)
    for questions in sorted(folder.glob("*.questions.jsonl")):
        name = questions.name.removesuffix(".questions.jsonl")
        with homes.fresh() as home:
            homes.command(home, "import", str(folder / f"{name}.jsonl"))
            with samestream.connect(home=home) as line:
                for question in lines(questions):
                    hits = {hit.source_id for hit in line.recall(question["text"], 10)}
                    evidence = {*question["evidence"]}
                    for part in ("all", question["category"], f"history {name.rpartition('-')[2]:>2}"):
                        scores[name.rpartition("-")[0], part].append(len(hits & evidence) / len(evidence))
    print("| set | part | questions | recall@10 |\n|---|---|--:|--:|")
    for (name, part), shares in sorted(scores.items()):
        print(f"| {name} | {part} | {len(shares)} | {mean(shares):.3f} |")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(Path(sys.argv[1]))
    else:
        sys.exit(__doc__)
