"""Run seeds of the simulated year (tests/support/simulation/year.py), and report those in which a promise fails.

./run python benchmarks/years.py 0 200 [--steps 72] [--memory] [--without SAFEGUARD] [--keep]
"""

import argparse
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import environment, warm_processes
from support.life import Life
from support.programs.patched_resident import FILTERS, SAFEGUARDS, remove
from support.simulation.year import live_year


def run_seed(seed, options):
    """Live one year, print how it went, and return whether every promise held."""
    folder = Path(tempfile.mkdtemp(prefix=f"year{seed}-"))
    lives = []
    began = time.monotonic()
    failure = None

    def new_home(name):
        life = Life(folder / name)
        lives.append(life)
        return life

    try:
        year = live_year(new_home, seed, options.steps, options.without, options.memory)
        print(f"seed {seed}: {len(year.promises.entries)} entries, {time.monotonic() - began:.0f} s", flush=True)
    except Exception as error:
        failure = "".join(traceback.format_exception(error, limit=-3 if options.keep else 0))
        where = f" in {folder}" if options.keep else ""
        print(f"seed {seed} FAILS{where}: {failure}", flush=True)
    finally:
        for life in lives:
            life.end()
        if not (failure and options.keep):
            shutil.rmtree(folder)
    return not failure


def main():
    """Run the range of seeds, and exit with 1 if any failed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--steps", type=int, default=72, help="moves in a year, besides the turn of each month")
    parser.add_argument("--memory", action="store_true", help="make most of the random moves about memory")
    parser.add_argument("--without", default="", choices=[*FILTERS, *SAFEGUARDS], help="sabotage the resident")
    parser.add_argument("--keep", action="store_true", help="keep the homes of those that fail")
    options = parser.parse_args()
    environment.isolate()
    if options.without:
        remove(options.without)  # This process renders requests again, so it needs the same change.
    with tempfile.TemporaryDirectory() as folder, warm_processes.begin(folder):
        failed = [seed for seed in range(options.first, options.last + 1) if not run_seed(seed, options)]
    print(f"{options.last + 1 - options.first} seeds, {len(failed)} failed", *failed)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
