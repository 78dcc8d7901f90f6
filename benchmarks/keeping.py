"""This benchmark prints the time and memory of a backup, a restore, a move, and a move to PostgreSQL.

    ./run python benchmarks/keeping.py [SIZE...]

The lives are piled up as in scale.py. Each step is the installed command, once. The move goes over a paired line on
loopback TLS. CPU time is that of the command and of the resident that serves it, without PostgreSQL's. Extra memory is
the command's peak above that of `verify` on a new life, plus the resident's peak above its size at rest.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import homes
import install
import report
from homes import command
from scale import pile_up
from support import postgres
from support.standin import StandIn
from support.tcp_relay import free_port


class Cost(NamedTuple):
    """A cost is what one step took: seconds on the wall and on the CPU, and peak memory in bytes."""

    wall: float
    cpu: float
    memory: int


def peak(pid: int) -> int:
    """Return a process's peak memory. The figure from `wait4` would include the parent's size at the fork."""
    # The process may have ended.
    with suppress(OSError):
        match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        if match:
            return int(match[1]) * 1024
    return 0


def cost(home: Path, *arguments: str) -> Cost:
    """Run a command that must succeed, and return its cost."""
    program = Path(sys.executable).with_name("samestream")
    env = os.environ | {"SAMESTREAM_HOME": str(home)}
    log = home.with_name("said")
    with log.open("w") as output:
        began = time.perf_counter()
        peak_bytes = 0
        child = subprocess.Popen([program, *arguments], env=env, stdout=output, stderr=output)
        while True:
            ended_pid, status, usage = os.wait4(child.pid, os.WNOHANG)
            if ended_pid:
                break
            peak_bytes = max(peak_bytes, peak(child.pid))
            time.sleep(0.02)
    assert not status, log.read_text()
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak_bytes)


def served(server: Path, home: Path, *arguments: str) -> Cost:
    """Return the cost of a command together with that of the resident in `server`, which serves it."""
    resident = psutil.Process(json.loads(command(server, "status", "--json"))["pid"])
    Path(f"/proc/{resident.pid}/clear_refs").write_text("5")  # This resets its peak.
    cpu = sum(resident.cpu_times()[:2])
    size = peak(resident.pid)
    own = cost(home, *arguments)
    return Cost(own.wall, own.cpu + sum(resident.cpu_times()[:2]) - cpu, own.memory + peak(resident.pid) - size)


def measure(size: int, model: StandIn) -> None:
    """Pile up a life of this many entries, and print a row for each step."""

    def show(step: str, spent: Cost) -> None:
        times = f"{spent.wall:.1f} | {spent.cpu:.1f} | {spent.wall / size * 1e6:.0f} | {spent.cpu / size * 1e6:.0f}"
        print(f"| {step} | {size:,} | {times} | {(spent.memory - idle) / 1e6:.0f} |", flush=True)

    outward = f'[server]\nname = "127.0.0.1"\nport = {free_port()}\ntls = true\n'
    with homes.fresh(outward + homes.standing_in(model.url, 4000)) as old:
        command(old, "start")
        idle = cost(old, "verify").memory
        file = str(old.with_name("life.age"))
        pile_up(old, size)
        command(old, "start")
        show("backup", served(old, old, "backup", file))
        with homes.fresh() as copy:
            show("restore", cost(copy, "restore", file))
        with homes.fresh() as new:
            invitation = json.loads(command(old, "pair", "--json"))
            command(new, "join", invitation["address"], invitation["code"])
            show("move", served(old, new, "move", "--yes"))
            with postgres.Server(durable=True) as server:
                with (new / "config.toml").open("a") as config:
                    config.write(f'\n[ledger]\nurl = "{server.new()}"\n')
                show("move to PostgreSQL", cost(new, "move", "--yes"))
                command(new, "stop")


def main(sizes: list[int]) -> None:
    """Print the table for lives of these sizes."""
    install.compile_samestream()
    os.environ["SAMESTREAM_PASSPHRASE"] = os.urandom(16).hex()
    print("| | entries | wall, s | CPU, s | wall an entry, µs | CPU an entry, µs | extra memory, MB |")
    print("|---" + "|--:" * 6 + "|")
    with StandIn(strict=False) as model:
        for size in sizes:
            measure(size, model)
    print(f"\n{report.hardware()}")


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])] or [100_000, 1_000_000])
