"""This benchmark prints what the spare copy costs in a very large home.

    ./run python benchmarks/spare_copy.py FOLDER

FOLDER is the home that `stalls.py` has built. The start of the first copy, and the erases that must reach
the whole one, are watched as they are there. The run needs 6 GB of free disk.
"""

import json
import shutil
import sys
import time
from functools import partial
from pathlib import Path

import psutil

import homes
import install
import report
import stalls
from homes import command
from samestream.custody import ledger_access
from samestream.home.folder import Home
from samestream.ledger.spare import Spare
from support.standin import Answer, StandIn

WATCHED_SECONDS = 15


def copy_all(home: Path) -> None:
    """Make the whole copy at once, as is done before a migration, and print its time and size."""
    began = time.perf_counter()
    cpu_before = time.process_time()
    with ledger_access.open_for_reading(Home(home)) as ledger:
        Spare(Home(home)).copy_all(ledger)
    times = f"{time.perf_counter() - began:.0f} s, {time.process_time() - cpu_before:.0f} s of CPU"
    sizes = [path.stat().st_size for path in (home / "spare").glob("*.jsonl")]
    print(f"the whole copy: {times}, {len(sizes):,} files, {sum(sizes) / 1e9:.2f} GB", flush=True)


def resident_megabytes(home: Path) -> float:
    return psutil.Process(json.loads(command(home, "status", "--json"))["pid"]).memory_info().rss / 1e6


def start_ms(home: Path) -> float:
    command(home, "stop")
    return stalls.timed_ms(partial(command, home, "start"))


def main(original: Path) -> None:
    install.compile_samestream()
    with StandIn(strict=False) as model:
        model.default = Answer("Very well.")
        with stalls.copy_of(original, homes.standing_in(model.url, stalls.WINDOW)) as home:
            command(home, "stop")
            shutil.rmtree(home / "spare", ignore_errors=True)
            print(f"start without it: {start_ms(home):.0f} ms, {resident_megabytes(home):.0f} MB")
            print(stalls.measure(home, "the first copy", partial(time.sleep, WATCHED_SECONDS)), flush=True)
            command(home, "stop")
            shutil.rmtree(home / "spare")
            copy_all(home)
            print(f"start with it: {start_ms(home):.0f} ms, {resident_megabytes(home):.0f} MB")

            [(entries,)] = stalls.select(home, "SELECT max(seq) FROM entries")
            operations = stalls.operations(home, entries)
            for name in ("close an instant visit", "erase a new message", "erase an old message"):
                print(stalls.measure(home, name, operations[name]), flush=True)
            print(f"the resident then has {resident_megabytes(home):.0f} MB")
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
