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

NODE_FAULTS = ["kill", "pause", "black hole", "lost renewals", "reset", "clock forward", "clock back"]
DATABASE_FAULTS = ["restart", "crash"]
if cluster.FAKETIME:
    DATABASE_FAULTS += ["database clock forward", "database clock back"]
KINDS = NODE_FAULTS + DATABASE_FAULTS
FOLLOWERS = 3
HOLDER_SHARE = 0.85  # This share of the faults of a node hits the holder.
MAX_WAIT_LEASES = 5  # After this many lease periods, the next fault comes even if nothing has recovered.


class FaultInjector:
    """This causes one fault at a time, and records the faults and what they did to the nodes."""

    def __init__(self, nodes: Cluster, callers: Callers) -> None:
        self._cluster = nodes
        self._callers = callers
        self._lease = nodes.lease
        self.faults = list[Fault]()
        self.outages = list[tuple[float, float]]()
        self.complaints = list[str]()

    def inject(self, kind: str, dice: random.Random, aim: float) -> None:
        """Cause a fault, mend it, and wait for service to return.

        `aim` is the chance that a fault of a node hits the holder. The dice are thrown alike for every kind.
        """
        holder = self._cluster.holder()
        lease = self._lease
        server = self._cluster.server
        standby = dice.choice([other for other in self._cluster.nodes if other is not holder] or [holder])
        node = holder if dice.random() < aim or kind == "lost renewals" else standby
        early = dice.random() < 0.4
        linger = dice.uniform(0, lease / 4)
        jump = round(2 * lease * 30_000 ** dice.random())  # A clock jumps by two lease periods, or by up to days.
        if kind.endswith("back"):
            jump = -jump
        self._callers.hammered[holder.name] = now() + 3 * lease
        time.sleep(dice.uniform(0, 0.3))
        on_holder = kind in NODE_FAULTS and node is self._cluster.holder()
        leases = self._cluster.leases()
        began = now()
        self.faults.append(Fault(kind, node.name if kind in NODE_FAULTS else "", on_holder, began))

        def outlast() -> None:
            """Wait until the lease changes hands, or for one lease period if the fault is not on the holder.

            An early end comes at the worst moment: the lease is taken, and its taker may not have written yet.
            """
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
                self._jump_clock(node if kind in NODE_FAULTS else self._cluster, jump)
        self._recover()

    def drain(self) -> None:
        """Wait until every message in the inbox has an outcome."""
        self._wait(lambda: self._cluster.ask("SELECT count(*) FROM inbox WHERE outcome IS NULL") == 0)

    def _jump_clock(self, target: Node | Cluster, seconds: int) -> None:
        """Move the clock of a node or of the database, and set it right once service has returned."""
        target.set_clock(seconds)
        time.sleep(self._lease / 5)
        self._recover()
        target.set_clock(0)

    def _recover(self) -> None:
        """Wait for service to return, and restart any node that ended unasked."""

        def is_served() -> bool:
            """Return whether a new message has been acknowledged, and each client that waits has had a reply."""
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
        deadline = now() + MAX_WAIT_LEASES * self._lease
        while not condition() and now() < deadline:
            time.sleep(0.02)


def run(
    folder: Path, kinds: Sequence[str], count: int, lease: float, seed: int, fenced: bool = True, brief: bool = False
) -> History:
    """Cause these faults in a new cluster under steady messages, and return what happened.

    A `brief` run aims every fault at the holder, and its database does not sync.
    """
    with (
        StandIn(strict=False) as model,
        cluster.running(folder, count, lease, model.url, fenced, durable=not brief) as nodes,
    ):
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
        injector = FaultInjector(nodes, callers)
        try:
            for n, kind in enumerate(kinds):
                injector.inject(kind, random.Random(f"{seed} {n}"), 1 if brief else HOLDER_SHARE)
                print(n + 1, *injector.faults[-1], f"{now() - injector.faults[-1].at:.1f} s", file=sys.stderr)
                model.requests.clear()
                model.headers.clear()
                model.asides.clear()
        finally:
            ended = now()
            callers.done.set()
        if fenced:  # Unfenced nodes may be stuck for good.
            for thread in threads:
                thread.join()
            injector.drain()
        return _history(nodes, injector, callers, ended)


def _history(nodes: Cluster, injector: FaultInjector, callers: Callers, ended: float) -> History:
    """End the nodes, and gather what the clients, the triggers and the final ledger recorded."""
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
    return History(
        lease=nodes.lease,
        faults=injector.faults,
        outages=injector.outages,
        commits=[Commit(*row) for row in rows],
        calls=calls,
        messages=messages,
        endings=endings,
        unsound=unsound,
        complaints=injector.complaints + logs,
        ended=ended,
    )


def _log(node: Node) -> list[str]:
    return [f"{node.name}: {line}" for line in node.life.read("run/resident.log").splitlines()]


def show(history: History) -> None:
    """Print the time without a write for each kind of fault, the promises' breaches, and the totals."""
    print("| fault | count | on the holder | median time without a write, s | longest, s |\n|---|--:|--:|--:|--:|")
    for kind in KINDS:
        takeovers = [(fault, took) for fault, took in verdict.takeovers(history) if fault.kind == kind]
        if takeovers:
            aimed = [took for fault, took in takeovers if fault.on_holder]
            middle = median(aimed or [took for _, took in takeovers])
            longest = max(took for _, took in takeovers)
            print(f"| {kind} | {len(takeovers)} | {len(aimed) or ''} | {middle:.2f} | {longest:.2f} |")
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
    """Run the faults that the command line asks for, and exit with 1 if a promise broke."""
    parser = argparse.ArgumentParser(usage=__doc__)
    for name, default in (("faults", 200), ("nodes", 7), ("lease", 3.0), ("seed", 0)):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--unfenced", action="store_true")
    parser.add_argument("--keep", type=Path, help="for the history, as JSON")
    options = parser.parse_args()
    kinds = random.Random(options.seed).choices(KINDS, k=options.faults)
    signal.signal(signal.SIGINT, lambda *_: kinds.clear())  # Ctrl-C judges the faults so far.
    with tempfile.TemporaryDirectory() as folder, warm_processes.begin(folder):
        history = run(Path(folder), kinds, options.nodes, options.lease, options.seed, fenced=not options.unfenced)
    if options.keep:
        options.keep.write_bytes(msgspec.json.encode(history))
    show(history)
    sys.exit(any(verdict.check(history).values()))


if __name__ == "__main__":
    main()
