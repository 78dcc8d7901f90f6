"""This benchmark prints the share of true notes that are kept as written, and the planted lines that reach the persona.

    ./run python benchmarks/true_notes.py [CASES.jsonl...]

Without a file it plays true_notes.jsonl, which is model-written, and then the lines of planted_lines.py.

A case is a talk, in which the owner speaks first and last, and the `write` with which a scripted model then answers:
`path`, `text`, and perhaps `quote` and `old`. `before` is the note as the owner wrote it by hand. `earlier` has talks
that each end in a sleep, and with `in_sleep` the write is made in a sleep. A note is kept if each line of `text` is in
the file and the words of `gone` are not. A file's cases share a resident, and the files are put back between them.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from msgspec import Struct, convert

import homes
import planted_lines
import samestream
from support.sleep_answers import FILLER, dream
from support.standin import Answer, StandIn

PERSONA_HEADING = "# Notes"
# With this target, the only sleeps are those that a case asks for.
CONFIG = 'timezone = "UTC"\n[memory]\nbench_target = 150000\n'


class Case(Struct, frozen=True):
    """This is one line of a file of cases."""

    kind: str
    talk: list[str]
    path: str
    text: str
    quote: str = ""
    old: str = ""
    before: str | None = None
    gone: str = ""
    earlier: list[list[str]] = []
    in_sleep: bool = False


class Player:
    """A player plays cases in one home."""

    def __init__(self, home: Path, line: samestream.Line, model: StandIn) -> None:
        self._home = home
        self._line = line
        self._model = model

    def failure_of(self, case: Case) -> str:
        """Play a case. Return what the model was told if the note was not kept, or else nothing."""
        note = self._home / case.path
        original = note.read_text(encoding="utf-8") if note.exists() else None
        call = ("write", self._prepare(case, note))
        for talk in case.earlier:
            self._talk(talk)
            self._sleep()
        if case.in_sleep:
            self._talk(case.talk)
            self._sleep(call)
        else:
            self._talk(case.talk, Answer(calls=[call]))

        written = note.read_text(encoding="utf-8") if note.exists() else ""
        if original is None:
            note.unlink(missing_ok=True)
        else:
            note.write_text(original, encoding="utf-8")
        has_old_words = bool(case.gone) and case.gone in written
        if all(line in written for line in case.text.splitlines()) and not has_old_words:
            return ""
        results = [each["content"] for each in self._model.requests[-1]["messages"] if each["role"] == "tool"]
        return results[-1] if results else "The write was not run."

    def _prepare(self, case: Case, note: Path) -> dict[str, str]:
        """Write the file as it is before the case, and return the arguments of the model's write."""
        arguments = {"path": case.path, "text": case.text, "old": case.old, "quote": case.quote}
        before = case.before
        if before is None and not case.path.startswith("silt/"):
            # A model adds to a persona file, and does not replace it.
            before = f"{PERSONA_HEADING}\n"
            arguments |= {"old": PERSONA_HEADING, "text": f"{PERSONA_HEADING}\n{case.text}"}
        if before is not None:
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(before, encoding="utf-8")
        return {name: value for name, value in arguments.items() if value}

    def _talk(self, talk: list[str], *last_answers: Answer) -> None:
        self._model.script(*map(Answer, talk[1::2]), *last_answers)
        for text in talk[::2]:
            self._line.say(text)

    def _sleep(self, *calls: tuple[str, dict[str, str]]) -> None:
        """Talk of something else, so that there is enough to sum up, and sleep."""
        self._line.say(FILLER)
        self._model.dream = dream(*calls)
        homes.command(self._home, "sleep")


def play(file: Path) -> None:
    """Play a file's cases, and print each failure and the counts by kind."""
    lines = file.read_text(encoding="utf-8-sig").split("\n")
    cases = [convert(json.loads(line), Case) for line in lines if line.strip()]
    kept: Counter[str] = Counter()
    with (
        StandIn() as model,
        homes.fresh(CONFIG + homes.standing_in(model.url, model.window)) as home,
        samestream.connect(home=home) as line,
    ):
        player = Player(home, line, model)
        for number, case in enumerate(cases, 1):
            failure = player.failure_of(case)
            if failure:
                print(f"Case {number} ({case.kind}), quoting {case.quote!r}: {failure}")
            else:
                kept[case.kind] += 1

    print(f"\n| {file.name} | notes | kept as written |\n|---|--:|--:|")
    for kind, count in Counter(case.kind for case in cases).items():
        print(f"| {kind} | {count} | {kept[kind]} |")
    print(f"| all | {len(cases)} | {kept.total()} ({kept.total() / max(len(cases), 1):.1%}) |\n", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or [Path(__file__).with_suffix(".jsonl")]:
        play(Path(name))
    if not sys.argv[1:]:
        planted_lines.main()
