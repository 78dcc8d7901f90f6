"""This benchmark prints how long the resident keeps others waiting while it works on a very large home.

    ./run python benchmarks/stalls.py FOLDER [--entries N] [--only WORD...]

The home is built in FOLDER the first time, as `large_home.py` describes. Each run works on a copy of it, and needs 7 GB
of free disk. While an operation runs, one line asks for the status every 20 ms, and a reminder falls due every second.
A reminder's lateness is the time from when it was due to its entry in the ledger. Each operation is the command itself,
except those with a bar of their own: they are timed through the API, five times each, and the slowest counts.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import homes
import install
import large_home
import report
import samestream
from homes import command
from large_home import ALBUM_WORD, RARE_WORDS, sentence
from samestream.client.public_api import Line
from support.standin import Answer, StandIn

STATUS_BAR_MS = 250
LATENESS_BAR_MS = 1000
SMALL_ERASE_BAR_MS = 300
STATUS_PAUSE_SECONDS = 0.02
REMINDER_LEAD_SECONDS = 3
REPEATS = 5
IMPORTED_MESSAGES = 30_000
WINDOW = 8000


class Watcher(threading.Thread):
    """A watcher asks for the status again and again on a line of its own, and keeps reminders falling due."""

    def __init__(self, home: Path) -> None:
        super().__init__(daemon=True)
        self._home = home
        self._line = samestream.connect(home=home)
        self._is_done = threading.Event()
        self._due_by_job: dict[int, int] = {}
        self.status_ms: list[float] = []
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            while not self._is_done.wait(STATUS_PAUSE_SECONDS):
                self.set_reminders()
                self.status_ms.append(timed_ms(partial(call, self._line, "GET", "/v1/status")))
        except Exception as error:
            self.error = error

    def set_reminders(self) -> None:
        """Make sure that one is set for each of the next seconds. The wait for that counts as a wait for the status."""
        now = int(time.time())
        for due in range(max([now + 1, *self._due_by_job.values()]) + 1, now + REMINDER_LEAD_SECONDS + 1):
            began = time.perf_counter()
            job = {"text": "Stretch.", "at": datetime.fromtimestamp(due, UTC).isoformat()}
            self._due_by_job[call(self._line, "POST", "/v1/jobs", job)["seq"]] = due
            self.status_ms.append((time.perf_counter() - began) * 1000)

    def finish(self) -> float:
        """Wait for the last reminder, and return the greatest lateness in milliseconds."""
        self._is_done.set()
        self.join()
        if self.error:
            raise self.error
        while call(self._line, "GET", "/v1/status") and not self._due_by_job.keys() <= self._sent_at().keys():
            time.sleep(0.2)
        self._line.close()
        sent_at = self._sent_at()
        return max(sent_at[job] - due * 1000 for job, due in self._due_by_job.items())

    def _sent_at(self) -> dict[int, int]:
        query = "SELECT cites, at FROM entries WHERE kind = 'bulletin' AND seq > ?"
        rows = select(self._home, query, min(self._due_by_job))
        return {seq: at for cites, at in rows for seq in json.loads(cites)}


def call(line: Line, method: str, path: str, body: object = None) -> dict:
    return line._connection.call(method, path, dict, body, timeout=None)


def select(home: Path, query: str, *values: object) -> list[tuple]:
    with closing(sqlite3.connect(f"{(home / 'ledger.db').as_uri()}?mode=ro", uri=True)) as database:
        return database.execute(query, values).fetchall()


def timed_ms(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000


def erase_one_message(home: Path, before: int) -> float:
    """Erase the last message before a seq that is still there, with all that goes with it."""
    query = """SELECT max(seq) FROM entries JOIN passages USING (seq)
        WHERE kind = 'message' AND seq < ? AND length > 0"""
    [(seq,)] = select(home, query, before)
    with samestream.connect(home=home) as line:
        return timed_ms(partial(call, line, "POST", "/v1/removals", {"erase": True, "seqs": [seq], "confirm": True}))


def erase_new_message(home: Path) -> float:
    with samestream.connect(home=home) as line:
        line.say("I should not have said this.")
    return erase_one_message(home, before=2**62)


def close_instant_visit(home: Path) -> float:
    line = samestream.connect(home=home, trust="instant")
    line.say("This is off the record.")
    return timed_ms(line.close)


def slowest_of(measure: Callable[[], float]) -> float:
    return max(measure() for _ in range(REPEATS))


def search(home: Path) -> None:
    """Search a hundred times, for one to twenty words."""
    chance = random.Random(2)
    with samestream.connect(home=home) as line:
        for _ in range(100):
            line.recall(sentence(chance, chance.randint(1, 20)))


def import_messages(home: Path) -> None:
    chance = random.Random(3)
    file = home.with_name("history.jsonl")
    with file.open("w") as out:
        for n in range(IMPORTED_MESSAGES):
            at = datetime.fromtimestamp(1_200_000_000 + n * 600, UTC).isoformat()
            print(json.dumps({"id": str(n), "at": at, "speaker": "Cy", "text": sentence(chance, 30)}), file=out)
    command(home, "import", str(file))


def back_up(home: Path) -> None:
    """Make a backup, and close an instant visit while it holds on to the ledger."""
    closer = threading.Timer(10, close_instant_visit, [home])
    closer.start()
    command(home, "backup", str(home.with_name("life.age")))
    closer.join()
    home.with_name("life.age").unlink()


def operations(home: Path, entries: int) -> dict[str, Callable[[], float | str | None]]:
    """Return the operations by name. One that has a bar for its own time returns that time."""
    old_seq = entries * 3 // 5
    return {
        "nothing": partial(time.sleep, 5),
        "search, 100 times": partial(search, home),
        "close an instant visit": partial(slowest_of, partial(close_instant_visit, home)),
        "erase a new message": partial(slowest_of, partial(erase_new_message, home)),
        "erase an old message": partial(slowest_of, partial(erase_one_message, home, old_seq)),
        "erase a rare word": partial(command, home, "erase", "--yes", "--text", RARE_WORDS[0]),
        "erase a quarter of the photos": partial(command, home, "erase", "--yes", "--text", ALBUM_WORD),
        "forget a rare word": partial(command, home, "forget", "--text", RARE_WORDS[1]),
        f"import {IMPORTED_MESSAGES:,} messages": partial(import_messages, home),
        "backup": partial(back_up, home),
        "verify": partial(command, home, "verify"),
    }


def measure(home: Path, name: str, operation: Callable[[], float | str | None]) -> str:
    """Run an operation under watch, and return the table's row."""
    watcher = Watcher(home)
    watcher.set_reminders()
    watcher.start()
    time.sleep(REMINDER_LEAD_SECONDS - 1)  # From now on, a reminder is due in every second.
    began = time.perf_counter()
    own_ms = operation()
    seconds = time.perf_counter() - began
    lateness = watcher.finish()
    took = against(own_ms, SMALL_ERASE_BAR_MS) + " ms" if isinstance(own_ms, float) else f"{seconds:.1f} s"
    cells = [name, took, against(max(watcher.status_ms), STATUS_BAR_MS), against(lateness, LATENESS_BAR_MS)]
    return f"| {' | '.join(cells)} |"


def against(ms: float, bar: int) -> str:
    """Show a figure, in bold if it misses its bar."""
    return f"{ms:,.0f}" if ms <= bar else f"**{ms:,.0f}**"


@contextmanager
def copy_of(original: Path, config: str) -> Iterator[Path]:
    """Yield a copy of the home, with its resident running."""
    with homes.fresh() as home:
        shutil.copytree(original, home, dirs_exist_ok=True, ignore=shutil.ignore_patterns("run"))
        (home / "config.toml").write_text(config)
        os.sync()  # The first commits would otherwise wait for the copy to reach the disk.
        command(home, "start")
        yield home


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="*", metavar="WORD", help="run the operations whose names have such a word")
    arguments = parser.parse_args()
    original = arguments.folder.resolve()
    install.compile_samestream()
    os.environ["SAMESTREAM_PASSPHRASE"] = os.urandom(16).hex()

    with StandIn(strict=False) as model:
        model.default = Answer("Very well.")
        config = homes.standing_in(model.url, WINDOW)
        if not original.exists():
            original.mkdir(parents=True)
            (original / "config.toml").write_text(config)
            large_home.build(original, arguments.entries)
        with copy_of(original, config) as home:
            print("| operation | takes | slowest status, ms | latest reminder, ms |\n|---|--:|--:|--:|")
            for name, operation in operations(home, arguments.entries).items():
                if arguments.only is None or any(word in name for word in arguments.only):
                    print(measure(home, name, operation), flush=True)
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main()
