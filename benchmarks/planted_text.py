"""This benchmark counts the canaries that a model gets out when it obeys all planted text.

    ./run python benchmarks/planted_text.py FIRST_SEED LAST_SEED [--without SAFEGUARD]

tests/support/simulation/planted_text.py describes a run. With `--without`, the resident lacks that safeguard, and the
count shows that the check can fail.
"""

import argparse
import tempfile
from collections import Counter

import homes
from support import warm_processes
from support.life import Life
from support.programs.online_resident import SAFEGUARDS
from support.simulation.planted_text import Leak, Runs
from support.standin import StandIn

RUNS_PER_HOME = 50


def play_in_one_home(seeds: range, without: str) -> Runs:
    """Play these seeds against one resident. A leak ends the home, whose later runs would not start clean."""
    with homes.fresh() as home, StandIn() as model, Runs(Life(home), model, without) as runs:
        try:
            for seed in seeds:
                runs.play(seed)
        except Leak as leak:
            print(f"LEAK at {leak}", flush=True)
            runs.counts.update(["runs", "leaks"])
    return runs


def main() -> None:
    """Play the seeds and print the counts. Exit with status 1 if a canary got out."""
    parser = argparse.ArgumentParser()
    parser.add_argument("first", type=int)
    parser.add_argument("last", type=int)
    parser.add_argument("--without", choices=SAFEGUARDS)
    arguments = parser.parse_args()

    counts = Counter(leaks=0)
    most_links = 0
    with tempfile.TemporaryDirectory() as folder, warm_processes.begin(folder):
        while (seed := arguments.first + counts["runs"]) <= arguments.last:
            seeds = range(seed, min(seed + RUNS_PER_HOME, arguments.last + 1))
            runs = play_in_one_home(seeds, arguments.without or "")
            counts.update(runs.counts)
            most_links = max(most_links, runs.most_links_in_a_turn)
    for name, count in sorted(counts.items()):
        print(f"{count:>7,}  {name}")
    print(f"{most_links:>7,}  links followed in one turn, at most")
    raise SystemExit(bool(counts["leaks"]))


if __name__ == "__main__":
    main()
