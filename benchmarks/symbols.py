"""This benchmark prints the false and missed admissions of symbols, over the dialogues in `dialogues.yaml`.

    ./run python benchmarks/symbols.py [CONFIG.toml]

Without a config it uses the embedded model. With one it uses that model, whose key must be in the environment.

Each dialogue has a home of its own, in which the tests' stand-in speaks the agent's scripted lines. Then the model
under test answers the request that settles the talk. Any symbol then in use, other than a labelled one, is a false
admission. "Waiting" counts the dialogues with a report that waits for the owner, as all of a small model's do.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

import yaml

import homes
import report
import samestream
from samestream.core.symbols import forms
from support.http_caller import Caller
from support.life import Life, wait_for
from support.standin import Answer, StandIn

COLUMNS = ("dialogues", "to admit", "false", "missed", "waiting", "failed requests")


def outcome(config: str, form: str, admit: bool, talk: list[str]) -> dict[str, int]:
    """Play one dialogue, let the model under test settle it, and return what it adds to each column."""
    with StandIn() as scripted, homes.fresh(homes.standing_in(scripted.url, 32_000)) as home:
        scripted.script(*map(Answer, talk[1::2]))
        with samestream.connect(home=home) as line:
            for text in talk[::2]:
                line.say(text)
        life = Life(home)
        life.write("config.toml", config)
        caller = Caller(life).shake()
        caller.call("DELETE", "/v1/line", {"settle": True})
        wait_for(lambda: life.json("status")["state"] == "ONLINE_IDLE", 900)
        symbols = [json.loads(line) for line in homes.command(home, "symbols", "--json").splitlines()]
        failed = len(life.entries("setback"))
    used = {forms.key_of(symbol["form"]) for symbol in symbols if symbol["status"] in ("emerging", "established")}
    wanted = {forms.key_of(form)} if admit else set()
    events = [event for symbol in symbols for event in symbol["private_etymology"]["events"]]
    waiting = any(event["weakness"] == "small_model" for event in events)
    return dict(zip(COLUMNS, (1, admit, bool(used - wanted), bool(wanted - used), waiting, failed), strict=True))


def main(config: str) -> None:
    """Play every dialogue, and print the counts by category."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for category, dialogues in yaml.safe_load(Path(__file__).with_name("dialogues.yaml").read_text("utf-8")).items():
        for dialogue in dialogues:
            result = outcome(config, **dialogue)
            print(dialogue["form"], {name: int(n) for name, n in result.items() if n}, file=sys.stderr)
            counts[category].update({name: int(n) for name, n in result.items()})
    print(f"| | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for category, row in {**counts, "all": sum(counts.values(), Counter())}.items():
        print(f"| {category} | {' | '.join(str(row[name]) for name in COLUMNS)} |")
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(encoding="utf-8") if sys.argv[1:] else '[models.main]\napi = "embedded"\n')
