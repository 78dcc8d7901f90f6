"""This benchmark lives 10,000 turns in an 8,000-token window, against the tests' strict stand-in. It prints a table.

    ./run python benchmarks/long_life.py [TURNS]

Messages have 5 to 60 words and replies 10 to 120. One turn in ten calls `recall` or reads a long file, and one message
in twenty states a fact. In a sleep the stand-in writes a note for each such fact, and then a summary of the length
asked for. A prompt is the tools and the messages as JSON; its unchanged prefix is the bytes that it shares with the
prompt before it, whether that was a turn's or a sleep's.
"""

import json
import os
import random
import re
import sys
from collections import Counter

import homes
import samestream
from support.sleep_answers import write
from support.standin import Answer, StandIn
from support.standin.server import side_turn_of
from talk import compact, prose

WINDOW = 8000


def answer_sleep(body: dict) -> Answer:
    """Write a note for each fact in the talk, and in the next step give a summary of the length asked for."""
    side_turn = side_turn_of(body)
    talk = body["messages"][1 : -len(side_turn)]
    owner_text = " ".join(message["content"] for message in talk if message["role"] == "user")
    facts = re.findall(r"(My shelf\d+ holds box (\d+)\.)", owner_text)
    if facts and len(side_turn) == 1:
        return Answer(calls=[write(f"silt/boxes/{box}.md", f"- {fact}", quote=fact) for fact, box in facts])
    words = int(re.search(r"at most (\d+) words", side_turn[0])[1])
    return Answer(prose(owner_text[-50:], words))


def main(turns: int) -> None:
    """Take the turns, comparing each prompt with the one before it, and print the counts."""
    chance = random.Random(0)
    prompt_bytes = 0
    unchanged_bytes = 0
    requests = 0
    last_prompt = b""
    with StandIn(WINDOW) as model, homes.fresh(homes.standing_in(model.url, WINDOW)) as home:
        model.dream = answer_sleep
        with samestream.connect(home=home) as line:
            (home / "workspace" / "long.txt").write_text(prose("file", 2000))
            for turn in range(turns):
                text = prose(f"message {turn}", chance.randint(5, 60))
                if turn % 20 == 0:
                    text += f" My shelf{chance.randrange(200)} holds box {turn}."
                if turn % 10 == 5:
                    calls = [("recall", {"query": "garden letter"}), ("read", {"path": "workspace/long.txt"})]
                    model.script(Answer(calls=[chance.choice(calls)]))
                model.default = Answer(prose(f"reply {turn}", chance.randint(10, 120)))
                line.say(text)
                while model.requests:
                    body = model.requests.pop(0)
                    prompt = compact([body["tools"], body["messages"]]).encode()
                    shared = os.path.commonprefix([prompt, last_prompt])  # noqa: RUF071
                    prompt_bytes += len(prompt)
                    unchanged_bytes += len(shared)
                    requests += 1
                    last_prompt = prompt
                model.asides.clear()
        kinds = Counter(json.loads(entry)["kind"] for entry in homes.command(home, "log", "--json").splitlines())
        homes.command(home, "verify")
        notes = len(list(home.glob("silt/**/*.md")))
    print(
        "| turns | requests | refused | sleeps | failed sleeps | drops | notes | unchanged prefix |\n"
        + "|--:" * 8
        + "|"
    )
    counts = (turns, requests, len(model.refused), kinds["sleep"], kinds["setback"], kinds["drop"], notes)
    print(f"| {' | '.join(f'{count:,}' for count in counts)} | {unchanged_bytes / prompt_bytes:.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
