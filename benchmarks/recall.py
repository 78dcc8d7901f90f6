"""This benchmark prints a table of how much of the evidence for a question is among the top 10 hits of recall.

    ./run python benchmarks/recall.py FOLDER [--wordings FILE [--base-url URL --model NAME [--key-env VARIABLE]]]

FOLDER holds SET-N.jsonl, one history as `samestream import` reads it, and SET-N.questions.jsonl, with lines of
{text, evidence, category}. Each history is imported into a home of its own. A question scores the share of its evidence
among the top 10 hits, one message a hit, and a set scores the mean over its questions. Plain BM25 is scored beside it.

With --wordings, some questions of one set are drawn at random, and also asked as a model would ask them. The model sees
only the `recall` tool and the questions. FILE keeps its calls, so a second run needs no model.
"""

import argparse
import json
import os
import random
import sys
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from statistics import mean

import homes
import samestream
from recall_baseline import PlainBM25
from recall_wordings import Call, Endpoint, WordingsError, calls_for

HITS = 10
QUESTIONS_SUFFIX = ".questions.jsonl"


def lines(path: Path) -> list[dict]:
    """Return the objects in a JSON Lines file."""
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def share_found(question: dict, ids: Collection[str | None]) -> float:
    evidence = set(question["evidence"])
    return len(evidence.intersection(ids)) / len(evidence)


def draw_questions(folder: Path, set_name: str, count: int, seed: int) -> list[tuple[Path, dict]]:
    """Return questions of a set at random, each with the file that it is from."""
    files = sorted(folder.glob(f"{set_name}-*{QUESTIONS_SUFFIX}"))
    questions = [(file, question) for file in files for question in lines(file)]
    return random.Random(seed).sample(questions, min(count, len(questions)))


def print_scores(folder: Path, drawn: list[tuple[Path, dict]], call_by_question: dict[str, Call]) -> None:
    """Score every question in the folder, and print the means by set, category and history."""
    scores: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)
    for file in sorted(folder.glob(f"*{QUESTIONS_SUFFIX}")):
        name = file.name.removesuffix(QUESTIONS_SUFFIX)
        set_name, _, history_number = name.rpartition("-")
        history = folder / f"{name}.jsonl"
        with homes.fresh() as home, closing(PlainBM25(lines(history))) as baseline:
            homes.command(home, "import", str(history))
            with samestream.connect(home=home) as line:
                for question in lines(file):
                    plain = share_found(question, baseline.search(question["text"], HITS))
                    ours = share_found(question, [hit.source_id for hit in line.recall(question["text"], HITS)])
                    for part in ("all", question["category"], f"history {history_number:>2}"):
                        scores[set_name, part].append((ours, plain))
                    if (file, question) in drawn:
                        call = call_by_question[question["text"]]
                        hits = line.recall(call.query, HITS, also=call.also)
                        worded = share_found(question, [hit.source_id for hit in hits])
                        scores[set_name, "those drawn, from one query"].append((ours, plain))
                        scores[set_name, "those drawn, with the model's wordings"].append((worded, plain))

    print("| set | part | questions | recall@10 | plain BM25 |\n|---|---|--:|--:|--:|")
    for (set_name, part), pairs in sorted(scores.items()):
        our_mean, plain_mean = map(mean, zip(*pairs, strict=True))
        print(f"| {set_name} | {part} | {len(pairs)} | {our_mean:.3f} | {plain_mean:.3f} |")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--wordings", type=Path, metavar="FILE", help="keeps the model's calls; put it outside the project"
    )
    parser.add_argument(
        "--base-url", help="an endpoint for chat completions, which is asked for the calls that FILE lacks"
    )
    parser.add_argument("--model", default="model", help="its name at that endpoint")
    parser.add_argument("--key-env", metavar="VARIABLE", help="the variable that holds its key")
    parser.add_argument("--set", default="locomo", help="the set from which to draw")
    parser.add_argument("--draw", type=int, default=150, metavar="N", help="how many questions to draw")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not any(arguments.folder.glob(f"*{QUESTIONS_SUFFIX}")):
        parser.error(f"{arguments.folder} has no file that ends in {QUESTIONS_SUFFIX}")
    if arguments.base_url and not arguments.wordings:
        parser.error("--base-url needs --wordings")
    if arguments.key_env and not os.environ.get(arguments.key_env):
        parser.error(f"{arguments.key_env} is not set")
    return arguments


def main() -> None:
    """Get the model's calls if they are wanted, and print the table."""
    arguments = parse_arguments()
    drawn = []
    call_by_question = {}
    if arguments.wordings:
        drawn = draw_questions(arguments.folder, arguments.set, arguments.draw, arguments.seed)
        endpoint = None
        if arguments.base_url:
            key = os.environ[arguments.key_env] if arguments.key_env else ""
            endpoint = Endpoint(arguments.base_url, arguments.model, key)
        try:
            call_by_question = calls_for([question["text"] for _, question in drawn], arguments.wordings, endpoint)
        except WordingsError as error:
            sys.exit(str(error))
    print_scores(arguments.folder, drawn, call_by_question)


if __name__ == "__main__":
    main()
