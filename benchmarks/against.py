"""This checkout beside another version of Samestream: turn time, start-up and memory. Prints a Markdown table.

    ./run python benchmarks/against.py OTHER_CHECKOUT/.venv

Each version has a home of its own and the tests' instant stand-in for a model, and is driven by its own client. A turn
is timed on an open line, from depth 200 on. Figures are medians, taken in turns. It runs for some minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import psutil

import homes
import install
import report
from measures import DEPTH, interleaved
from support.standin import Answer, StandIn
from talk import prose

TURN_RUNS = 101
COMMAND_RUNS = 21

# This runs in each version's own environment. It says each line of its input, and prints the seconds that it took.
CLIENT = """
import sys, time, samestream
with samestream.connect() as line:
    for text in sys.stdin:
        began = time.perf_counter()
        line.say(text)
        print(time.perf_counter() - began, flush=True)
"""


class Version:
    """One installed version, with its home."""

    def __init__(self, environment: Path, home: Path, model: StandIn) -> None:
        self._programs = environment / "bin"
        self._env = os.environ | {"SAMESTREAM_HOME": str(home)}
        self._model = model
        self._turns = 0

    def command(self, *arguments: str) -> str:
        program = self._programs / "samestream"
        return subprocess.run([program, *arguments], env=self._env, capture_output=True, text=True, check=True).stdout

    @contextmanager
    def open_line(self) -> Iterator[subprocess.Popen[str]]:
        command = [self._programs / "python", "-c", CLIENT]
        with subprocess.Popen(command, env=self._env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as line:
            yield line

    def turn_ms(self, line: subprocess.Popen[str]) -> float:
        """Take one turn, and return the time that it took outside the stand-in."""
        self._turns += 1
        busy_before = self._model.busy
        print(prose(f"message {self._turns}", 20), file=line.stdin, flush=True)
        seconds = float(line.stdout.readline())
        self._model.requests.clear()
        return (seconds - (self._model.busy - busy_before)) * 1000

    def command_ms(self, *arguments: str) -> float:
        began = time.perf_counter()
        self.command(*arguments)
        return (time.perf_counter() - began) * 1000

    def start_ms(self) -> float:
        self.command("stop")
        return self.command_ms("start")

    def memory_mb(self) -> float:
        rows = self.command("status").splitlines()
        pid = next(int(row.split()[1]) for row in rows if row.startswith("pid"))
        return psutil.Process(pid).memory_info().rss / 1e6


@contextmanager
def installed(environment: Path) -> Iterator[Version]:
    """Give a version a new home on the project's disk, since /tmp may be memory."""
    install.CACHE.mkdir(exist_ok=True)
    with StandIn(strict=False) as model, tempfile.TemporaryDirectory(dir=install.CACHE) as home:
        model.default = Answer(prose("answer", 60))
        config = homes.standing_in(model.url, 200_000) + "[memory]\nbench_target = 150000\n"
        Path(home, "config.toml").write_text(config)
        version = Version(environment, Path(home), model)
        try:
            yield version
        finally:
            version.command("stop")


def measure(versions: list[Version]) -> dict[str, list[float]]:
    """Return each measure's figures, in the order of the versions."""
    figures = {}
    with ExitStack() as stack:
        turns = [partial(version.turn_ms, stack.enter_context(version.open_line())) for version in versions]
        for turn in turns * DEPTH:
            turn()
        figures[f"turn from depth {DEPTH}, ms"] = interleaved(TURN_RUNS, *turns)
    figures["memory after those turns, MB"] = [version.memory_mb() for version in versions]
    one_shots = [partial(version.command_ms, "say", "And another.") for version in versions]
    figures["one-shot command, resident up, ms"] = interleaved(COMMAND_RUNS, *one_shots)
    figures["`samestream start`, ms"] = interleaved(COMMAND_RUNS, *(version.start_ms for version in versions))
    return figures


def main() -> None:
    """Measure both versions, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("environment", type=Path, help="the virtual environment that has the other version")
    other = parser.parse_args().environment.resolve()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with installed(other) as theirs, installed(Path(sys.prefix)) as ours:
        figures = measure([theirs, ours])
    print("| | the other | this one | ratio |\n|---|--:|--:|--:|")
    for name, (before, after) in figures.items():
        print(f"| {name} | {before:.1f} | {after:.1f} | {after / before:.3f} |")
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main()
