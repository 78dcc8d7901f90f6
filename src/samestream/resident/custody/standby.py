"""A node that shares the database and does not hold the lease. It follows the chain, and keeps its files current."""

from contextlib import suppress

from samestream.core.custody import roles
from samestream.core.entries import Erase, MemoryCommit
from samestream.core.identity import handshake
from samestream.custody import ledger_access
from samestream.errors import HistoryBehindError, NodeBehindError, OldKeyError, SamestreamError, StandbyError
from samestream.home.config import Config
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.home.keys import load_pin, save_pin
from samestream.ledger import audit, lease
from samestream.ledger.postgres import Postgres
from samestream.ledger.store import Ledger
from samestream.memory import mirror


class Standby:
    def __init__(self, home: Home, config: Config) -> None:
        self._home, self._config, self._member = home, config, ledger_access.member(home, config)
        self.poll_seconds = config.ledger.lease * lease.RENEW
        self._ledger: Ledger | None = None
        self._checked = pin.state.seq if (pin := load_pin(home)) else None
        self._mirrored: list[int] = []

    def poll(self) -> SamestreamError | None:
        """What callers are to be told, or None if it is time to take the lease."""
        try:
            self._ledger = self._ledger or self._open()
            self._allow()
            return self._judge(self._ledger)
        except SamestreamError as error:
            self.close()
            return error

    def close(self) -> None:
        if self._ledger:
            self._ledger.database.close()
        self._ledger = None

    def _open(self) -> Ledger:
        database = ledger_access.database(
            self._home, ledger_access.place_of(self._home), patience=max(self._config.ledger.lease, 5)
        )
        if database.is_blank:
            database.close()
            raise database.damaged("no entries")
        return Ledger(database)

    def _allow(self, seq: int = 0) -> None:
        if self._ledger and isinstance(database := self._ledger.database, Postgres) and not seq % 1000:
            database.allow(self._config.ledger.lease + self.poll_seconds)

    def _judge(self, ledger: Ledger) -> SamestreamError | None:
        database, problem = ledger.database, None
        try:
            self._follow(ledger)
        except SamestreamError as error:
            if isinstance(error, HistoryBehindError) and (pin := load_pin(self._home)):
                lease.cast_doubt(database, pin.state.generation, pin.state.seq)
            problem = error
        if (doubt := lease.doubt(database)) and (not problem or isinstance(problem, HistoryBehindError)):
            problem = NodeBehindError("node.behind", seen=doubt[1])
        lease.announce(database, self._member._replace(problem=problem.code if problem else ""))
        if not problem and lease.is_free(database, read_text(self._home.lease) or ""):
            return None
        others = [each for each in lease.roll(database) if each.member.id != self._member.id]
        primary = next((each.member for each in others if each.lease is not None), None)
        if not problem or (primary and isinstance(problem, OldKeyError)):
            problem = StandbyError("node.standby", node=primary.name if primary else "?")
            problem.elsewhere = (primary.address,) if primary and primary.address else ()
        return problem

    def _follow(self, ledger: Ledger) -> None:
        ledger.catch_up()
        ledger_access.demand_continuity(self._home, ledger)
        if self._checked != ledger.head.seq:
            since = self._checked and min(self._checked, ledger.head.seq)
            head = audit.verify_tail(ledger, since, self._allow)
            with suppress(OSError):
                save_pin(self._home, handshake.pin_of(ledger.keys(), roles.version(head)))
            self._checked = head.seq
        latest = [entry.seq for kind in (MemoryCommit, Erase) if (entry := ledger.latest(kind))]
        if latest != self._mirrored:
            with ledger.database.snapshot():
                mirror.catch_up(self._home, ledger)
            self._mirrored = latest
        ledger_access.key_of(self._home, ledger)
