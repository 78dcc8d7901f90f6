"""PostgreSQL beside SQLite: a turn, and how start-up, a turn and recall grow. Prints Markdown tables.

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

import psutil

import homes
import install
import report
import samestream
import scale
from agents import Samestream
from homes import command
from measures import DEPTH, interleaved
from support import postgres
from support.standin import Answer, StandIn
from talk import Talk, prose

RUNS = 41
READ = """SELECT sum(seq_tup_read) + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) FROM pg_stat_user_tables"""


def place(home: Path, url: str) -> None:
    with (home / "config.toml").open("a") as config:
        config.write(f'\n[ledger]\nurl = "{url}"\n')


def cpu(pid: int, url: str) -> float:
    sessions = "SELECT pid FROM pg_stat_activity WHERE application_name = 'samestream' AND datname = current_database()"
    pids = [pid, *(each for (each,) in (postgres.sql(url, sessions) if url else ()))]
    return sum(sum(psutil.Process(each).cpu_times()[:2]) for each in pids)


def turns(server: postgres.Server) -> None:
    print(
        "| a turn, ms | SQLite | PostgreSQL | ratio | CPU, SQLite | CPU, PostgreSQL | ratio |\n|---" + "|--:" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as folder, StandIn(strict=False) as model, ExitStack() as stack:
        sides = []
        for n, url in enumerate(("", server.new())):
            talk = stack.enter_context(closing(Talk(Samestream(Path(folder, str(n)), "openai", model.url), model)))
            if url:
                place(talk.agent.home, url)
            sides.append((talk, stack.enter_context(talk.connect()), partial(cpu, talk.agent.pid(), url)))
        for depth in (10, DEPTH):
            for talk, say, _ in sides:
                talk.deepen(say, depth)
            before = [used() for *_, used in sides]
            wall = interleaved(RUNS, *(partial(talk.turn, say) for talk, say, _ in sides))
            spent = [(used() - since) / RUNS for (*_, used), since in zip(sides, before, strict=True)]
            cells = [f"{a * 1000:.1f} | {b * 1000:.1f} | {b / a:.2f}" for a, b in (wall, spent)]
            print(f"| from depth {depth} | {' | '.join(cells)} |", flush=True)


def recall_ms(home: Path) -> float:
    with samestream.connect(home=home) as line:
        began = time.perf_counter()
        assert line.recall("the sister's garden budget")
        return (time.perf_counter() - began) * 1000


def rows_read(home: Path, url: str, measure: Callable[[Path], float]) -> int:
    """In a start, that step and a stop. A session reports them as it ends."""

    def so_far() -> int:
        command(home, "stop")
        time.sleep(0.5)
        return int(postgres.sql(url, READ)[0][0])

    before = so_far()
    measure(home)
    return so_far() - before


def growth(server: postgres.Server, entries: int) -> None:
    with StandIn(strict=False) as model, ExitStack() as stack:
        model.default = Answer(prose("answer", 60))
        lives = {}
        for size in (entries // 10, entries):
            home = stack.enter_context(homes.fresh(homes.standing_in(model.url, 4000)))
            scale.pile_up(home, size)
            lives[home] = server.new()
            place(home, lives[home])
            command(home, "move", "--yes")
            postgres.sql(lives[home], "VACUUM ANALYZE")  # or autovacuum does, in the middle of the measuring
            scale.grow(home, model, 30)
        sizes = [f"{json.loads(command(home, 'status', '--json'))['seq']:,} entries" for home in lives]
        print(f"\n| on PostgreSQL | {' | '.join(sizes)} | rows read | rows read |\n|---" + "|--:" * 4 + "|")
        for name, runs, measure in (
            ("start", 7, scale.start_ms),
            ("turn", 21, scale.turn_ms),
            ("recall", 21, recall_ms),
        ):
            times = [f"{each:.1f} ms" for each in interleaved(runs, *(partial(measure, home) for home in lives))]
            rows = [f"{rows_read(home, url, measure):,}" for home, url in lives.items()]
            print(f"| {name} | {' | '.join(times + rows)} |", flush=True)


def main(entries: int = 100_000) -> None:
    install.compile_samestream()
    with postgres.Server(durable=True) as server:
        turns(server)
        if entries:
            growth(server, entries)
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
