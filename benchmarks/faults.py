"""Seven nodes on one PostgreSQL, under steady messages and seeded faults. Prints Markdown; fails if a promise broke.

    ./run python benchmarks/faults.py [--faults 200] [--nodes 7] [--lease 3] [--seed 0] [--unfenced] [--keep FILE]

It needs Linux, and libfaketime for jumps of the database's clock. The seed fixes the kinds, aims and lengths of the
faults, but not which standby wins. verdict.py has the checker. `--unfenced` takes the lease's checks out of the nodes.
"""

import argparse
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median, quantiles

import msgspec

import homes  # noqa: F401  (it puts the tests' helpers on the path)

# isort: split
import cluster
import report
import verdict
from callers import Callers
from cluster import Cluster, Node, now
from samestream.core.entries import Failure, Message, Reply
from samestream.ledger.postgres import Postgres
from samestream.ledger.store import Ledger
from support import postgres, warm_processes
from support.life import Life, is_gone
from support.standin import StandIn
from verdict import Commit, Fault, History

OF_A_NODE = ["kill", "pause", "black hole", "lost renewals", "reset", "clock forward", "clock back"]
OF_THE_DATABASE = ["restart", "crash"]
if cluster.FAKETIME:
    OF_THE_DATABASE += ["database clock forward", "database clock back"]
KINDS = OF_A_NODE + OF_THE_DATABASE
FOLLOWERS = 3
AIM = 0.85  # the share of a node's faults that hit the holder
PATIENCE = 5  # lease periods, after which the next fault comes even if nothing has recovered


class Nemesis:
    def __init__(self, nodes: Cluster, callers: Callers) -> None:
        self._cluster = nodes
        self._callers = callers
        self._lease = nodes.lease
        self.faults = list[Fault]()
        self.outages = list[tuple[float, float]]()
        self.complaints = list[str]()

    def strike(self, kind: str, dice: random.Random, aim: float) -> None:
        holder = self._cluster.holder()
        lease = self._lease
        server = self._cluster.server
        standby = dice.choice([each for each in self._cluster.nodes if each is not holder] or [holder])
        node = holder if dice.random() < aim or kind == "lost renewals" else standby
        early = dice.random() < 0.4
        linger = dice.uniform(0, lease / 4)
        jump = round(2 * lease * 30_000 ** dice.random()) * (-1 if kind.endswith("back") else 1)  # up to days
        self._callers.hammered[holder.name] = now() + 3 * lease
        time.sleep(dice.uniform(0, 0.3))
        on_holder = kind in OF_A_NODE and node is self._cluster.holder()
        leases = self._cluster.leases()
        began = now()
        self.faults.append(Fault(kind, node.name if kind in OF_A_NODE else "", on_holder, began))

        def outlast() -> None:
            """An early end comes at the worst moment: the lease is taken, and its taker may not have written yet."""
            self._wait(lambda: self._cluster.leases() > leases if on_holder else now() > began + lease)
            time.sleep(0 if early else linger)

        match kind:
            case "kill":
                node.signal(signal.SIGKILL)
                node.process.wait()
                if early:
                    time.sleep(linger)
                else:
                    outlast()
                node.start()
            case "pause":
                node.signal(signal.SIGSTOP)
                outlast()
                node.signal(signal.SIGCONT)
            case "black hole" | "lost renewals" | "reset":
                node.cable.cut(kind)
                if early and kind == "reset":
                    time.sleep(linger + 0.1)
                else:
                    outlast()
                node.cable.cut(None)
            case "restart" | "crash":
                server.stop(signal.SIGINT if kind == "restart" else signal.SIGQUIT)
                time.sleep(linger if early else 4 * linger)
                self._cluster.start_database()
                self.outages.append((began, now()))
            case _:
                set_clock = node.set_clock if kind in OF_A_NODE else self._cluster.set_clock
                set_clock(jump)
                time.sleep(lease / 5)
                self._recover()
                set_clock(0)
        self._recover()

    def drain(self) -> None:
        self._wait(lambda: self._cluster.ask("SELECT count(*) FROM inbox WHERE outcome IS NULL") == 0)

    def _recover(self) -> None:
        """Until a message that is sent from now on is acknowledged, and each client that waits has a reply."""

        def is_served() -> bool:
            self._callers.hammered[self._cluster.holder().name] = now() + 3 * self._lease
            calls = self._callers.calls[known:]
            answered = {call.text.split()[0] for call in calls if call.reply}
            return any(call.seq and call.began > since for call in calls) and len(answered) == FOLLOWERS

        since = now()
        known = len(self._callers.calls)
        self._wait(is_served)
        for node in [node for node in self._cluster.nodes if is_gone(node.process.pid)]:
            self.complaints.append(f"{node.name} ended after {self.faults[-1]}")
            node.start()

    def _wait(self, condition: Callable[[], bool]) -> None:
        deadline = now() + PATIENCE * self._lease
        while not condition() and now() < deadline:
            time.sleep(0.02)


def run(
    folder: Path, kinds: Sequence[str], count: int, lease: float, seed: int, fenced: bool = True, brief: bool = False
) -> History:
    """A `brief` run aims every fault at the holder, and its database does not sync."""
    with StandIn(strict=False) as model, cluster.running(folder, count, lease, model.url, fenced, not brief) as nodes:
        device = Life(folder / "device")
        nodes.pair(device)
        callers = Callers()
        work = [(callers.follow, f"follower{n}", n == 0) for n in range(FOLLOWERS)]
        work += [(callers.hammer, f"hammer{n}", node) for n, node in enumerate(nodes.nodes)]
        threads = [
            threading.Thread(target=job, args=(shutil.copytree(device.path, folder / name), how), daemon=True)
            for job, name, how in work
        ]
        for thread in threads:
            thread.start()
        nemesis = Nemesis(nodes, callers)
        try:
            for n, kind in enumerate(kinds):
                nemesis.strike(kind, random.Random(f"{seed} {n}"), 1 if brief else AIM)
                print(n + 1, *nemesis.faults[-1], f"{now() - nemesis.faults[-1].at:.1f} s", file=sys.stderr)
                model.requests.clear()
                model.headers.clear()
                model.asides.clear()
        finally:
            ended = now()
            callers.done.set()
        if fenced:  # without that, the nodes may be stuck for good
            for thread in threads:
                thread.join()
            nemesis.drain()
        return _history(nodes, nemesis, callers, ended)


def _history(nodes: Cluster, nemesis: Nemesis, callers: Callers, ended: float) -> History:
    calls = list(callers.calls)
    logs = [line for node in nodes.nodes for line in _log(node)]
    for node in nodes.nodes:
        node.life.end()
    with Ledger(Postgres(nodes.url, None, writable=False)) as ledger:
        messages = {e.seq: e.body.text for e in ledger.all_of_kind(Message) if isinstance(e.body, Message)}
        endings = {e.seq: (e.kind, e.cites) for kind in (Reply, Failure) for e in ledger.all_of_kind(kind)}
    rows = postgres.sql(nodes.url, "SELECT at, node, session, seq, lapsed FROM watched ORDER BY n")
    verified = nodes.holder().life.attempt("verify")
    unsound = f"{verified.returncode}: {verified.stderr}" if verified.returncode else ""
    recorded = nemesis.faults, nemesis.outages, [Commit(*row) for row in rows], calls, messages, endings
    return History(nodes.lease, *recorded, unsound, nemesis.complaints + logs, ended)


def _log(node: Node) -> list[str]:
    return [f"{node.name}: {line}" for line in node.life.read("run/resident.log").splitlines()]


def show(history: History) -> None:
    print("| fault | count | on the holder | median time without a write, s | longest, s |\n|---|--:|--:|--:|--:|")
    for kind in KINDS:
        found = [(fault, took) for fault, took in verdict.takeovers(history) if fault.kind == kind]
        if found:
            aimed = [took for fault, took in found if fault.on_holder]
            middle = median(aimed or [took for _, took in found])
            longest = max(took for _, took in found)
            print(f"| {kind} | {len(found)} | {len(aimed) or ''} | {middle:.2f} | {longest:.2f} |")
    print("\n| promise | breaches | the first |\n|---|--:|---|")
    for promise, breaches in verdict.check(history).items():
        print(f"| {promise} | {len(breaches)} | {''.join(breaches[:1])} |")
    waits = [verdict.uptime(history, call.began, call.ended) for call in history.calls if call.reply]
    leases = [commit for commit in history.commits if not commit.seq]
    entries = [commit for commit in history.commits if commit.seq]
    acknowledged = [call for call in history.calls if call.seq]
    print(
        f"\n{history.ended - history.faults[0].at:.0f} s, {len(leases):,} leases, {len(entries):,} entries, "
        f"{len(acknowledged):,} acknowledged messages. Of {len(waits):,} waits for a reply "
        f"the median was {median(waits):.2f} s, the 99th percentile {quantiles(waits, n=100)[-1]:.1f} s and the "
        f"longest {max(waits):.1f} s.\n\n{report.hardware()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name, default in (("faults", 200), ("nodes", 7), ("lease", 3.0), ("seed", 0)):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--unfenced", action="store_true")
    parser.add_argument("--keep", type=Path, help="for the history, as JSON")
    given = parser.parse_args()
    kinds = random.Random(given.seed).choices(KINDS, k=given.faults)
    signal.signal(signal.SIGINT, lambda *_: kinds.clear())  # the faults so far are judged
    with tempfile.TemporaryDirectory() as folder, warm_processes.begin(folder):
        history = run(Path(folder), kinds, given.nodes, given.lease, given.seed, not given.unfenced)
    if given.keep:
        given.keep.write_bytes(msgspec.json.encode(history))
    show(history)
    sys.exit(any(verdict.check(history).values()))


if __name__ == "__main__":
    main()
