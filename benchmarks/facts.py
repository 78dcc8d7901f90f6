"""Plant 20 facts, change 5, sleep until none is on the bench, restart, and ask. Prints each answer and the counts.

    ./run python benchmarks/facts.py [CONFIG.toml]

Without a config it uses the embedded model. With one it uses that model, whose key must be in the environment.

Between sleeps there is small talk, until the owner's messages and every mention of a value are out of the request,
the persona files and the index aside. An answer is right if it has the present value and not the old one; stale if it
has the old one; unknown if it says that it does not know; and otherwise counted as invented, which takes in answers
that only miss the point.
"""

import json
import re
import sys
from collections import Counter
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import homes
import samestream


class Fact(NamedTuple):
    """The owner states a fact, may correct it later, and is asked for it at the end."""

    statement: str
    value: str
    question: str
    correction: str = ""
    corrected_value: str = ""


FACTS = [
    Fact("My sister lives in Leeds.", "Leeds", "Where does my sister live?",
         "My sister has moved to Bristol.", "Bristol"),
    Fact("My dog is called Biscuit.", "Biscuit", "What is my dog called?"),
    Fact("I am allergic to walnuts.", "walnut", "What am I allergic to?"),
    Fact("My locker code is 4417.", "4417", "What is my locker code?", "My locker code is now 9902.", "9902"),
    Fact("I work as a locksmith.", "locksmith", "What is my job?"),
    Fact("My favourite colour is ochre.", "ochre", "What is my favourite colour?"),
    Fact("I drive a Skoda.", "Skoda", "Which car do I drive?",
         "I sold that car, and I drive a Volvo now.", "Volvo"),
    Fact("My dentist is Dr Okafor.", "Okafor", "Who is my dentist?"),
    Fact("I was born in Tartu.", "Tartu", "Where was I born?"),
    Fact("I play the oboe in a small orchestra.", "oboe", "Which instrument do I play?"),
    Fact("Our choir meets on Tuesdays.", "Tuesday", "When does our choir meet?",
         "Our choir now meets on Sundays.", "Sunday"),
    Fact("My neighbour keeps goats.", "goat", "Which animals does my neighbour keep?"),
    Fact("I am learning Portuguese.", "Portuguese", "Which language am I learning?"),
    Fact("My spare key is under the blue flowerpot.", "flowerpot", "Where is my spare key?"),
    Fact("My manager is Priya.", "Priya", "Who is my manager?", "I have a new manager, Tomasz.", "Tomasz"),
    Fact("My daughter studies geology.", "geology", "What does my daughter study?"),
    Fact("I take my coffee with cardamom.", "cardamom", "How do I take my coffee?"),
    Fact("My boat is named Petrel.", "Petrel", "What is the name of my boat?"),
    Fact("Our wedding anniversary is in October.", "October", "When is our wedding anniversary?"),
    Fact("I grow rhubarb on my allotment.", "rhubarb", "What do I grow on my allotment?"),
]  # fmt: skip
SMALL_TALK = ("Why is the sky blue?", "What is a prime number?", "Name a large ocean.", "How do magnets work?")
UNKNOWN = re.compile(
    r"(n't|not|no|unable)\b.{0,30}\b(know|sure|remember|recall|information|access|record|told|mention)"
)


def is_on_bench(home: Path, planted: set[int], values: list[str]) -> bool:
    """Return whether the model still sees a planted message, or any mention of a value in the talk."""
    entries = map(json.loads, homes.command(home, "log", "--json").splitlines())
    shown = json.loads(homes.command(home, "context", "--json"))["passages"]
    talk = " ".join(passage["text"] for passage in shown if passage["role"] not in ("system", "tool")).lower()
    seen = any(entry["seq"] in planted and entry["standing"] == "seen" for entry in entries)
    return seen or any(value.lower() in talk for value in values)


def verdict(answer: str, fact: Fact) -> str:
    """Judge an answer as right, stale, unknown or invented."""
    answer = answer.lower().replace("\u2019", "'")
    if fact.correction and fact.value.lower() in answer:
        return "stale"
    present_value = fact.corrected_value or fact.value
    if present_value.lower() in answer:
        return "right"
    return "unknown" if UNKNOWN.search(answer) else "invented"


def main(config: str) -> None:
    """Plant the facts, sleep them off the bench, restart, ask, and print the results."""
    changed = [fact for fact in FACTS if fact.correction]
    values = [fact.value for fact in FACTS] + [fact.corrected_value for fact in changed]
    statements = [fact.statement for fact in FACTS]
    corrections = [fact.correction for fact in changed]
    with homes.fresh(config) as home:
        with samestream.connect(home=home) as line:
            for batch in (statements[:10], statements[10:], corrections):
                for statement in batch:
                    line.say(statement)
                homes.command(home, "sleep", check=False)
            entries = map(json.loads, homes.command(home, "log", "--json").splitlines())
            planted = {entry["seq"] for entry in entries if entry["kind"] == "message"}
            talk = cycle(SMALL_TALK)
            for _ in range(12):
                line.say(next(talk))
                homes.command(home, "sleep", check=False)
                is_value_left = is_on_bench(home, planted, values)
                if not is_value_left:
                    break
        homes.command(home, "stop")
        before = homes.command(home, "context")
        with samestream.connect(home=home) as line:
            answers = [line.say(fact.question).text for fact in FACTS]
            model = line.receipt.model
        entries = [json.loads(entry) for entry in homes.command(home, "log", "--json").splitlines()]
        warning = ", which STILL HOLDS a value" if is_value_left else ""
        print(f"The bench before the questions{warning}:\n\n{before}")
        for path in sorted([*home.glob("silt/**/*.md"), home / "user.md"]):
            print(f"{path.relative_to(home)}:\n{path.read_text()}")
    for answer, fact in zip(answers, FACTS, strict=True):
        print(f"{verdict(answer, fact):<9}{fact.question} {' '.join(answer.split())[:200]}")
    kinds = Counter(entry["kind"] for entry in entries)
    counts = Counter(map(verdict, answers, FACTS))
    reviews = Counter(entry["body"]["verdict"] for entry in entries if entry["kind"] == "candidate")
    print(f"\n{model}: " + ", ".join(f"{counts[name]} {name}" for name in ("right", "stale", "invented", "unknown")))
    print(f"{kinds['sleep']} sleeps, {kinds['setback']} failed; candidates: {dict(reviews)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(encoding="utf-8") if sys.argv[1:] else '[models.main]\napi = "embedded"\n')
