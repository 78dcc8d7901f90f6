"""This benchmark sets PostgreSQL beside SQLite: a turn, and how start-up, a turn and recall grow. It prints tables.

    ./run python benchmarks/engines.py [ENTRIES]

Both engines sync to the same disk, and PostgreSQL is on loopback. Turns go over an open line to the tests' instant
stand-in, whose time is taken off. The long life is piled up as in scale.py and then moved to PostgreSQL. Figures are
medians, taken in turns. CPU time is the resident's and its database sessions', as a mean.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

import homes
import install
import report
import samestream
import scale
from agents import Samestream, Say
from homes import command
from measures import DEPTH, interleaved
from support import postgres
from support.standin import Answer, StandIn
from talk import Talk, prose

RUNS = 41
ROWS_READ_SQL = (
    """SELECT sum(seq_tup_read) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) FROM pg_stat_user_tables"""
)


def set_ledger_url(home: Path, url: str) -> None:
    with (home / "config.toml").open("a") as config:
        config.write(f'\n[ledger]\nurl = "{url}"\n')


def cpu_seconds(pid: int, url: str) -> float:
    """Return the CPU time so far of the resident and, if there is a URL, of its database sessions."""
    sessions = "SELECT pid FROM pg_stat_activity WHERE application_name = 'samestream' AND datname = current_database()"
    pids = [pid]
    if url:
        pids += [row[0] for row in postgres.sql(url, sessions)]
    times = [psutil.Process(process_id).cpu_times() for process_id in pids]
    return sum(used.user + used.system for used in times)


class Side(NamedTuple):
    """A side is the conversation on one engine, with a way to read the CPU time that it has used."""

    talk: Talk
    say: Say
    read_cpu: Callable[[], float]


def turns(server: postgres.Server) -> None:
    """Print the wall time and the CPU time of a turn on each engine, at two depths."""
    print(
        "| a turn, ms | SQLite | PostgreSQL | ratio | CPU, SQLite | CPU, PostgreSQL | ratio |\n|---" + "|--:" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as folder, StandIn(strict=False) as model, ExitStack() as stack:
        sides = []
        for n, url in enumerate(("", server.new())):
            talk = stack.enter_context(closing(Talk(Samestream(Path(folder, str(n)), "openai", model.url), model)))
            if url:
                set_ledger_url(talk.agent.home, url)
            say = stack.enter_context(talk.connect())
            sides.append(Side(talk, say, partial(cpu_seconds, talk.agent.pid(), url)))
        for depth in (10, DEPTH):
            for side in sides:
                side.talk.deepen(side.say, depth)
            before = [side.read_cpu() for side in sides]
            wall = interleaved(RUNS, *(partial(side.talk.turn, side.say) for side in sides))
            spent = [(side.read_cpu() - since) / RUNS for side, since in zip(sides, before, strict=True)]
            cells = [f"{a * 1000:.1f} | {b * 1000:.1f} | {b / a:.2f}" for a, b in (wall, spent)]
            print(f"| from depth {depth} | {' | '.join(cells)} |", flush=True)


def recall_ms(home: Path) -> float:
    """Return the time of one recall over an open line."""
    with samestream.connect(home=home) as line:
        began = time.perf_counter()
        assert line.recall("the sister's garden budget")
        return (time.perf_counter() - began) * 1000


def rows_read(home: Path, url: str, measure: Callable[[Path], float]) -> int:
    """Return the rows that PostgreSQL reads for a start, the measured step and a stop."""

    def so_far() -> int:
        """Stop the resident and return the total, since a database session reports its rows only as it ends."""
        command(home, "stop")
        time.sleep(0.5)
        return int(postgres.sql(url, ROWS_READ_SQL)[0][0])

    before = so_far()
    measure(home)
    return so_far() - before


def growth(server: postgres.Server, entries: int) -> None:
    """Print how a start, a turn and a recall on PostgreSQL compare in a life and in one ten times as long."""
    with StandIn(strict=False) as model, ExitStack() as stack:
        model.default = Answer(prose("answer", 60))
        lives = {}
        for size in (entries // 10, entries):
            home = stack.enter_context(homes.fresh(homes.standing_in(model.url, 4000)))
            scale.pile_up(home, size)
            lives[home] = server.new()
            set_ledger_url(home, lives[home])
            command(home, "move", "--yes")
            # Otherwise autovacuum would do this in the middle of the measuring.
            postgres.sql(lives[home], "VACUUM ANALYZE")
            scale.grow(home, model, 30)
        sizes = [f"{json.loads(command(home, 'status', '--json'))['seq']:,} entries" for home in lives]
        print(f"\n| on PostgreSQL | {' | '.join(sizes)} | rows read | rows read |\n|---" + "|--:" * 4 + "|")
        for name, runs, measure in (
            ("start", 7, scale.start_ms),
            ("turn", 21, scale.turn_ms),
            ("recall", 21, recall_ms),
        ):
            medians = interleaved(runs, *(partial(measure, home) for home in lives))
            times = [f"{median:.1f} ms" for median in medians]
            rows = [f"{rows_read(home, url, measure):,}" for home, url in lives.items()]
            print(f"| {name} | {' | '.join(times + rows)} |", flush=True)


def main(entries: int = 100_000) -> None:
    """Print both tables, or only the first if `entries` is 0."""
    install.compile_samestream()
    with postgres.Server(durable=True) as server:
        turns(server)
        if entries:
            growth(server, entries)
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
