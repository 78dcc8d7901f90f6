"""Start-up, memory and turn time with 1,000 and with 100,000 entries. Prints a Markdown table.

    ./run python benchmarks/scale.py

Both lives are grown through the real resident, against the tests' instant stand-in, in a 4,000-token window, so that
their benches are alike and only the ledgers differ. Times are medians of 11, taken in turns. It runs for some minutes.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import psutil

import install
import report
import samestream
from measures import interleaved
from standin import StandIn

SIZES = (1000, 100_000)


def command(home: Path, *arguments: str) -> str:
    program, env = Path(sys.executable).with_name("samestream"), os.environ | {"SAMESTREAM_HOME": str(home)}
    return subprocess.run([program, *arguments], env=env, check=True, capture_output=True, text=True).stdout


def grow(home: Path, entries: int, model: StandIn) -> None:
    home.mkdir()
    (home / "config.toml").write_text(f'[models.main]\nbase_url = "{model.url}"\nmodel = "stand-in"\nwindow = 4000\n')
    with samestream.connect(home=home) as line:
        while line.say("Here is one more thing that happened today, told in a sentence.").seq < entries:
            model.requests.clear()
            model.headers.clear()


def start_ms(home: Path) -> float:
    command(home, "stop")
    began = time.perf_counter()
    command(home, "start")
    return (time.perf_counter() - began) * 1000


def turn_ms(home: Path) -> float:
    with samestream.connect(home=home) as line:
        began = time.perf_counter()
        line.say("And another.")
        return (time.perf_counter() - began) * 1000


def memory_mb(home: Path) -> float:
    pid = next(int(row.split()[1]) for row in command(home, "status").splitlines() if row.startswith("pid"))
    return psutil.Process(pid).memory_info().rss / 1e6


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    install.compile_samestream()
    install.CACHE.mkdir(exist_ok=True)
    with StandIn(strict=False) as model, tempfile.TemporaryDirectory(dir=install.CACHE) as folder:
        homes = [Path(folder, str(size)) for size in SIZES]
        try:
            for home, size in zip(homes, SIZES, strict=True):
                grow(home, size, model)
            print("| entries | 1,000 | 100,000 |\n|---|--:|--:|")
            for name, measure in (("start, ms", start_ms), ("turn, ms", turn_ms), ("memory, MB", memory_mb)):
                small, large = interleaved(11, *(partial(measure, home) for home in homes))
                print(f"| {name} | {small:.1f} | {large:.1f} |")
        finally:
            for home in homes:
                command(home, "stop")
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main()
