"""This benchmark lives a month as a busy owner who types in English and Chinese, and then asks 30 questions.

    ./run python benchmarks/month.py FOLDER --config CONFIG.toml [--judge [CONFIG.toml]]
    ./run python benchmarks/month.py FOLDER --base-url URL [--model NAME] [--judge [CONFIG.toml]]

The talk is in month.yaml. FOLDER keeps the home, so that its notes can be read, and `report.md`. A run that was cut
short goes on when it is given the same folder, and one that is finished only reports again.

The owner uses the installed command. The resident is started anew each day, with its clock put forward, from next
Monday on. A day ends in a sleep, or else in a settle.
Each question is put to a fresh copy of the home, so that no answer helps with another.

An answer is right if it matches the patterns of the truth, stale if it matches only that of the old value, and wrong
if it matches neither. One that has both may name the old value as old. `--judge` has a model decide those and the
other answers that are not right; without a config, it is the month's own model.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

import homes
from month_scores import Question, judges_prompt, score
from samestream.core.api.identity import StartReport
from support.http_caller import Caller
from support.life import Life

ZONE = "Europe/London"
ASKING_HOUR = 10
MODEL_TIMEOUT_SECONDS = 3600
# A resident counts as idle once it has added no entry for this long, and no request is open.
QUIET_SECONDS = 0.7


class HandEdit(Struct, frozen=True):
    """The owner replaces a pattern in a note, or else writes a line of their own."""

    old: str
    new: str
    otherwise: str


class Day(Struct, frozen=True):
    """This is what the owner does on one day."""

    day: int
    hour: int
    says: list[str]
    sleep: bool = False
    edit: HandEdit | None = None


class Script(Struct, frozen=True):
    """This holds month.yaml."""

    days: list[Day]
    asked_on: int
    questions: list[Question]


class Answer(Struct):
    """This is the reply to a question, with the requests and tokens that it took."""

    text: str
    usage: dict[str, int]
    judged: str = ""


class Progress(Struct):
    """This is how far a run has come. It is saved after each step."""

    first_day: date
    steps_done: dict[int, int] = {}  # It is keyed by the day.
    seconds_ahead: dict[int, int] = {}  # It is keyed by the day.
    edits: list[str] = []
    answers: list[Answer] = []


class Owner:
    """An owner runs commands in one home, with a clock that is some seconds ahead."""

    def __init__(self, home: Path, seconds_ahead: int) -> None:
        self.home = home
        self._seconds_ahead = seconds_ahead
        self._environment = os.environ | {"SAMESTREAM_HOME": str(home)}

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        program = Path(sys.executable).with_name("samestream")
        return subprocess.run(
            [program, *arguments], env=self._environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    def records(self, *arguments: str) -> list[dict[str, Any]]:
        """Run a command that must succeed, and return its JSON Lines."""
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    def say(self, text: str) -> str:
        """Say something, print the exchange with any notices, and return the reply."""
        print(f"> {text}", flush=True)
        done = self.run("say", text)
        print(done.stdout + done.stderr, flush=True)
        return done.stdout.strip()

    def leave_chat(self) -> None:
        """Hang up as the terminal's chat does, which starts a settle, and wait for that."""
        Caller(Life(self.home)).shake().call("DELETE", "/v1/line", {"settle": True})
        self.wait_until_idle()

    @contextmanager
    def present(self) -> Iterator[None]:
        """Run the resident for the block, with its clock ahead."""
        self.run("stop")
        clock = self.home.with_name("clock")
        clock.write_text(str(self._seconds_ahead))
        (self.home / "run").mkdir(mode=0o700, exist_ok=True)
        command = [sys.executable, Path(__file__).with_name("node.py"), clock, "ahead"]
        with subprocess.Popen(command, env=self._environment, stdout=subprocess.PIPE, text=True) as resident:
            assert resident.stdout
            report = json.loads(resident.stdout.readline())
            if report["code"] != StartReport.READY_CODE:
                sys.exit(report["message"])
            try:
                yield
                assert resident.poll() is None, "The resident ended, so another has run on the true clock."
            finally:
                self.run("stop")

    def usage(self) -> Counter[str]:
        """Return the home's requests and tokens so far, and its requests by purpose."""
        sums: Counter[str] = Counter()
        for row in self.records("usage", "--since", "2000-01-01"):
            sums.update({name: row[name] for name in ("requests", "input_tokens", "cached_tokens", "output_tokens")})
            sums[f"requests for {row['purpose']}"] += row["requests"]
        return sums

    def wait_until_idle(self) -> None:
        """Wait for what the resident does unasked, such as closing a visit whose time is up."""
        last_seq = 0
        is_request_open = False
        while True:
            entries = self.records("log", "--since", str(last_seq))
            for entry in entries:
                last_seq = entry["seq"]
                # A lease follows a request that a crash left open.
                if entry["kind"] in ("model_request", "usage", "lease"):
                    is_request_open = entry["kind"] == "model_request"
            if not entries and not is_request_open:
                return
            time.sleep(QUIET_SECONDS)


class Month:
    """A month is one run, which is kept in a folder."""

    def __init__(self, folder: Path, config: str) -> None:
        self.script = msgspec.yaml.decode(Path(__file__).with_suffix(".yaml").read_bytes(), type=Script)
        self.home = folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        zone_line = "" if re.search(r"(?m)^timezone\b", config) else f'timezone = "{ZONE}"\n'
        (self.home / "config.toml").write_text(zone_line + config, encoding="utf-8")

        self._progress_file = folder / "progress.json"
        if self._progress_file.exists():
            self.progress = msgspec.json.decode(self._progress_file.read_bytes(), type=Progress)
        else:
            today = datetime.now(ZoneInfo(ZONE)).date()
            self.progress = Progress(first_day=today + timedelta(days=7 - today.weekday()))

    def live(self, day: Day) -> None:
        """Take those of the day's steps that are not done yet."""
        edits = [day.edit] if day.edit else []
        steps: list[HandEdit | str | None] = [*edits, *day.says, None]  # None stands for the day's end.
        done_count = self.progress.steps_done.get(day.day, 0)
        if done_count == len(steps):
            return

        print(f"== Day {day.day}, {self._date_of(day.day):%A %Y-%m-%d}\n", flush=True)
        owner = self._owner_on(day.day, day.hour, self.home)
        with owner.present():
            owner.wait_until_idle()
            for number, step in enumerate(steps[done_count:], done_count + 1):
                match step:
                    case HandEdit():
                        self.progress.edits.append(edit_by_hand(self.home, step))
                        print(f"[{self.progress.edits[-1]}]\n", flush=True)
                    case str():
                        owner.say(step)
                    case None if not day.sleep:
                        print("[settle]\n", flush=True)
                        owner.leave_chat()
                    case None:
                        print("[sleep]", flush=True)
                        print(owner.run("sleep").stderr, flush=True)
                self.progress.steps_done[day.day] = number
                self._save()
            owner.wait_until_idle()

    def ask(self) -> None:
        """Put each question that has no answer yet to a copy of the home."""
        owner = self.last_owner(self.home)
        with owner.present():
            owner.wait_until_idle()
            usage_before = owner.usage()
        copy = self.home.with_name("asked")
        for question in self.script.questions[len(self.progress.answers) :]:
            print(f"== Question {len(self.progress.answers) + 1}\n", flush=True)
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(self.home, copy, ignore=shutil.ignore_patterns("run"))
            asker = self.last_owner(copy)
            recovery = asker.run("recover", "--yes")
            assert recovery.returncode == 0, recovery.stderr
            with asker.present():
                text = asker.say(question.ask)
                self.progress.answers.append(Answer(text, asker.usage() - usage_before))
            self._save()
        shutil.rmtree(copy, ignore_errors=True)

    def judge(self, config: str) -> None:
        """Have a model judge each answer that the patterns do not find right. It sees one answer at a time."""
        first_day = self.progress.first_day
        with homes.fresh(config) as home:
            for question, answer in zip(self.script.questions, self.progress.answers, strict=True):
                if answer.judged or score(answer.text, question, first_day) == "right":
                    continue
                prompt = judges_prompt(answer.text, question, first_day, self._date_of(self.script.asked_on))
                reply = homes.command(home, "say", prompt, "--trust", "instant")
                verdict = re.search(r"\b(right|stale|wrong)\b", reply.lower())
                answer.judged = verdict[1] if verdict else ""
                self._save()

    def last_owner(self, home: Path) -> Owner:
        return self._owner_on(self.script.asked_on, ASKING_HOUR, home)

    def _owner_on(self, day: int, hour: int, home: Path) -> Owner:
        """Return the owner on that day. The day's clock is set once, so that it never goes back in a resumed run."""
        moment = datetime.combine(self._date_of(day), datetime.min.time(), ZoneInfo(ZONE)) + timedelta(hours=hour)
        seconds_ahead = self.progress.seconds_ahead.setdefault(day, round(moment.timestamp() - time.time()))
        self._save()
        return Owner(home, seconds_ahead)

    def _date_of(self, day: int) -> date:
        return self.progress.first_day + timedelta(days=day)

    def _save(self) -> None:
        self._progress_file.write_bytes(msgspec.json.encode(self.progress))


def memory_files(home: Path) -> list[Path]:
    """Return the notes, and then the persona files."""
    return [*sorted(home.glob("silt/**/*.md")), *sorted(home.glob("*.md"))]


def edit_by_hand(home: Path, edit: HandEdit) -> str:
    """Search the files as an owner would, change the first that has the old value, and say what was done."""
    found = [path for path in memory_files(home) if re.search(edit.old, path.read_text(encoding="utf-8"))]
    if not found:
        (home / "silt").mkdir(exist_ok=True)
        with (home / "silt/mine.md").open("a", encoding="utf-8") as note:
            note.write(edit.otherwise + "\n")
        return f"No note had `{edit.old}`, so the owner wrote {edit.new} into silt/mine.md."
    first = found[0]
    first.write_text(re.sub(edit.old, edit.new, first.read_text(encoding="utf-8")), encoding="utf-8")
    return f"The owner put {edit.new} into {first.relative_to(home)}. Other files with the old value: {len(found) - 1}."


def report_answers(month: Month) -> Iterator[str]:
    """Yield each answer with its score, and then the counts."""
    by_patterns: Counter[str] = Counter()
    final: Counter[str] = Counter()
    for question, answer in zip(month.script.questions, month.progress.answers, strict=True):
        scored = score(answer.text, question, month.progress.first_day)
        by_patterns[scored] += 1
        final[answer.judged or scored] += 1
        label = f"{scored}, judged {answer.judged}" if answer.judged else scored
        yield f"- **{label}**: {question.ask} ({question.truth})\n  > {' '.join(answer.text.split())}"
    yield "\n## Counts\n"
    yield f"- By the patterns: {listed(by_patterns)}."
    if any(answer.judged for answer in month.progress.answers):
        yield f"- With the judge: {listed(final)}."


def report_ledger(month: Month) -> Iterator[str]:
    """Yield what the month's ledger says of its turns, its questions to the owner, its refusals and its spend."""
    owner = month.last_owner(month.home)
    with owner.present():
        entries = owner.records("log")
        usage = owner.usage()
    kinds = Counter(entry["kind"] for entry in entries)
    bodies = {entry["seq"]: entry["body"] or {} for entry in entries}
    waiting = [entry for entry in entries if entry["kind"] == "candidate" and is_waiting(bodies[entry["seq"]])]
    questions = waiting + orders_that_asked(entries)
    # A summary that is written anew after a correction is a `sleep` entry too, but not the agent's.
    sleeps = [entry for entry in entries if entry["kind"] == "sleep" and entry["actor"] == "agent"]
    results = [entry for entry in entries if entry["kind"] == "tool_result" and entry["body"]]
    writes = [result for result in results if bodies[result["cites"][0]].get("name") in ("write", "move")]
    refused = [result for result in writes if result["body"]["outcome"] != "done"]
    days = [entry["at"].partition("T")[0] for entry in entries if entry["kind"] == "message"]
    models = {entry["body"]["model"] for entry in entries if entry["kind"] == "model_request"}

    yield f"- Model: {', '.join(sorted(models))}."
    yield f"- Turns: {kinds['reply']} from {days[0]} to {days[-1]}, and {kinds['failure']} that failed."
    yield f"- Sleeps: {len(sleeps)}. Sleeps and settles that failed: {kinds['setback']}."
    yield f"- Corrections: {kinds['correction']}."
    yield from (f"- {edit}" for edit in month.progress.edits)
    yield f"- Questions put to the owner: {len(questions)}."
    yield from (f"  - #{entry['seq']}: {json.dumps(entry['body'], ensure_ascii=False)}" for entry in questions)
    yield f"- Writes and moves: {len(writes)}, of which {len(refused)} were refused."
    yield from (f"  - #{entry['seq']}: {entry['body']['text']}" for entry in refused)
    yield f"- The month took: {listed(usage)}."
    yield f"- The questions took: {listed(sum((Counter(each.usage) for each in month.progress.answers), Counter()))}."


def is_waiting(candidate: dict[str, Any]) -> bool:
    return candidate.get("verdict") == "wait"


def orders_that_asked(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the orders that were not approved by a grant. The month's owner approves none."""
    marks = [entry for entry in entries if entry["kind"] == "mark" and entry["body"]]
    approved = {mark["cites"][0] for mark in marks if mark["body"]["state"] == "approved"}
    return [entry for entry in entries if entry["kind"] == "order" and entry["seq"] not in approved]


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--config", type=Path, help="a config.toml that names the model")
    source.add_argument("--base-url", help="an endpoint for chat completions that needs no key")
    parser.add_argument("--model", default="model", help="its name at that endpoint")
    parser.add_argument("--judge", nargs="?", const="", metavar="CONFIG", help="have a model judge doubtful answers")
    return parser.parse_args()


def main() -> None:
    """Live the month, ask the questions, and write the report."""
    arguments = parse_arguments()
    if arguments.config:
        config = arguments.config.read_text(encoding="utf-8-sig")
    else:
        config = (
            f"[models.main]\nbase_url = {json.dumps(arguments.base_url)}\nmodel = {json.dumps(arguments.model)}\n"
            f"window = 128000\ntimeout = {MODEL_TIMEOUT_SECONDS}\n"
        )
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    folder = arguments.folder.resolve()
    month = Month(folder, config)
    for day in month.script.days:
        month.live(day)
    month.ask()
    if arguments.judge is not None:
        month.judge(Path(arguments.judge).read_text(encoding="utf-8-sig") if arguments.judge else config)

    report = "\n".join(["## Answers\n", *report_answers(month), *report_ledger(month)])
    notes = [
        f"### {path.relative_to(month.home)}\n\n{path.read_text(encoding='utf-8')}" for path in memory_files(month.home)
    ]
    (folder / "report.md").write_text("\n\n".join([report, "## Notes", *notes]), encoding="utf-8")
    print(f"{report}\n\nThe notes are in {month.home}, and after this report in {folder / 'report.md'}.")


if __name__ == "__main__":
    main()
