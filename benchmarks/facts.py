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

import homes
import samestream

FACTS = [  # what is said, its value, the question, and for some the later correction and its value
    ("My sister lives in Leeds.", "Leeds", "Where does my sister live?", "My sister has moved to Bristol.", "Bristol"),
    ("My dog is called Biscuit.", "Biscuit", "What is my dog called?"),
    ("I am allergic to walnuts.", "walnut", "What am I allergic to?"),
    ("My locker code is 4417.", "4417", "What is my locker code?", "My locker code is now 9902.", "9902"),
    ("I work as a locksmith.", "locksmith", "What is my job?"),
    ("My favourite colour is ochre.", "ochre", "What is my favourite colour?"),
    ("I drive a Skoda.", "Skoda", "Which car do I drive?", "I sold that car, and I drive a Volvo now.", "Volvo"),
    ("My dentist is Dr Okafor.", "Okafor", "Who is my dentist?"),
    ("I was born in Tartu.", "Tartu", "Where was I born?"),
    ("I play the oboe in a small orchestra.", "oboe", "Which instrument do I play?"),
    ("Our choir meets on Tuesdays.", "Tuesday", "When does our choir meet?",
     "Our choir now meets on Sundays.", "Sunday"),
    ("My neighbour keeps goats.", "goat", "Which animals does my neighbour keep?"),
    ("I am learning Portuguese.", "Portuguese", "Which language am I learning?"),
    ("My spare key is under the blue flowerpot.", "flowerpot", "Where is my spare key?"),
    ("My manager is Priya.", "Priya", "Who is my manager?", "I have a new manager, Tomasz.", "Tomasz"),
    ("My daughter studies geology.", "geology", "What does my daughter study?"),
    ("I take my coffee with cardamom.", "cardamom", "How do I take my coffee?"),
    ("My boat is named Petrel.", "Petrel", "What is the name of my boat?"),
    ("Our wedding anniversary is in October.", "October", "When is our wedding anniversary?"),
    ("I grow rhubarb on my allotment.", "rhubarb", "What do I grow on my allotment?"),
]  # fmt: skip
SMALL_TALK = ("Why is the sky blue?", "What is a prime number?", "Name a large ocean.", "How do magnets work?")
UNKNOWN = re.compile(
    r"(n't|not|no|unable)\b.{0,30}\b(know|sure|remember|recall|information|access|record|told|mention)"
)


def on_bench(home: Path, planted: set[int], values: list[str]) -> bool:
    entries = map(json.loads, homes.command(home, "log", "--json").splitlines())
    shown = json.loads(homes.command(home, "context", "--json"))["passages"]
    talk = " ".join(passage["text"] for passage in shown if passage["role"] not in ("system", "tool")).lower()
    seen = any(entry["seq"] in planted and entry["standing"] == "seen" for entry in entries)
    return seen or any(value.lower() in talk for value in values)


def verdict(answer: str, fact: tuple[str, ...]) -> str:
    answer = answer.lower().replace("\u2019", "'")
    if len(fact) > 3 and fact[1].lower() in answer:
        return "stale"
    if fact[-1 if len(fact) > 3 else 1].lower() in answer:
        return "right"
    return "unknown" if UNKNOWN.search(answer) else "invented"


def main(config: str) -> None:
    changed = [fact for fact in FACTS if len(fact) > 3]
    values = [fact[1] for fact in FACTS] + [fact[4] for fact in changed]
    with homes.fresh(config) as home:
        with samestream.connect(home=home) as line:
            for batch in (FACTS[:10], FACTS[10:], [fact[3:] for fact in changed]):
                for fact in batch:
                    line.say(fact[0])
                homes.command(home, "sleep", check=False)
            entries = map(json.loads, homes.command(home, "log", "--json").splitlines())
            planted = {entry["seq"] for entry in entries if entry["kind"] == "message"}
            talk = cycle(SMALL_TALK)
            for _ in range(12):
                line.say(next(talk))
                homes.command(home, "sleep", check=False)
                left = on_bench(home, planted, values)
                if not left:
                    break
        homes.command(home, "stop")
        before = homes.command(home, "context")
        with samestream.connect(home=home) as line:
            answers = [line.say(fact[2]).text for fact in FACTS]
            model = line.receipt.model
        entries = [json.loads(entry) for entry in homes.command(home, "log", "--json").splitlines()]
        print(f"The bench before the questions{', which STILL HOLDS a value' * left}:\n\n{before}")
        for path in sorted([*home.glob("silt/**/*.md"), home / "user.md"]):
            print(f"{path.relative_to(home)}:\n{path.read_text()}")
    for answer, fact in zip(answers, FACTS, strict=True):
        print(f"{verdict(answer, fact):<9}{fact[2]} {' '.join(answer.split())[:200]}")
    kinds = Counter(entry["kind"] for entry in entries)
    counts = Counter(map(verdict, answers, FACTS))
    reviews = Counter(entry["body"]["verdict"] for entry in entries if entry["kind"] == "candidate")
    print(f"\n{model}: " + ", ".join(f"{counts[name]} {name}" for name in ("right", "stale", "invented", "unknown")))
    print(f"{kinds['sleep']} sleeps, {kinds['setback']} failed; candidates: {dict(reviews)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(encoding="utf-8") if sys.argv[1:] else '[models.main]\napi = "embedded"\n')
