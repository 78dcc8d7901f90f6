"""This module runs a standby: a node that shares the database and does not hold the lease."""

from contextlib import suppress

from samestream.core.custody import copy_roles
from samestream.core.entries import Erase, MemoryCommit
from samestream.core.identity.pins import pin_of
from samestream.custody import ledger_access
from samestream.errors import HistoryBehindError, NodeBehindError, OldKeyError, SamestreamError, StandbyError
from samestream.home.config import Config
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.home.signing_keys import load_pin, save_pin
from samestream.ledger import audit, lease
from samestream.ledger.postgres import Postgres
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger
from samestream.memory import mirror

MIN_DATABASE_WAIT_SECONDS = 5
ENTRIES_PER_DEADLINE = 1000  # A long check of the chain gets a new deadline after this many entries.


class Standby:
    """This checks the chain as it grows and keeps the home's files current, so that it can take over at any time."""

    def __init__(self, home: Home, config: Config) -> None:
        self._home = home
        self._config = config
        self._member = ledger_access.node_record(home, config)
        self.poll_seconds = config.ledger.lease * lease.RENEW_SHARE
        self._ledger: Ledger | None = None
        pin = load_pin(home)
        self._verified_seq = pin.state.seq if pin else None
        self._synced_seqs: list[int] = []  # The files reflect these: the latest memory commit and the latest erase.

    def poll(self) -> SamestreamError | None:
        """Return the error that callers are to be given, or None if it is time to take the lease."""
        try:
            if not self._ledger:
                self._ledger = self._open_ledger()
            self._extend_deadline()
            return self._reason_to_stand_by(self._ledger)
        except SamestreamError as error:
            self.close()  # The next poll connects again.
            return error

    def close(self) -> None:
        if self._ledger:
            self._ledger.database.close()
        self._ledger = None

    def _open_ledger(self) -> Ledger:
        wait_seconds = max(self._config.ledger.lease, MIN_DATABASE_WAIT_SECONDS)
        database = ledger_access.open_database(
            self._home, ledger_access.place_of(self._home), deadline_seconds=wait_seconds
        )
        if database.is_blank:
            database.close()
            raise database.damaged("no entries")
        return Ledger(database)

    def _extend_deadline(self, seq: int = 0) -> None:
        """Give the database more time to answer. A check of the chain calls this with each entry's seq."""
        if not self._ledger or seq % ENTRIES_PER_DEADLINE:
            return
        database = self._ledger.database
        if isinstance(database, Postgres):
            database.set_deadline(self._config.ledger.lease + self.poll_seconds)

    def _reason_to_stand_by(self, ledger: Ledger) -> SamestreamError | None:
        """Tell the other nodes how this one is, and return why it may not take the lease, if it may not."""
        database = ledger.database
        problem = self._follow_and_find_problem(ledger)
        lease.announce(database, self._member._replace(problem=problem.code if problem else ""))
        if not problem and lease.is_free(database, read_text(self._home.lease_file) or ""):
            return None

        others = [sighting for sighting in lease.list_nodes(database) if sighting.record.id != self._member.id]
        primary = next((sighting.record for sighting in others if sighting.lease_left_ms is not None), None)
        # An old key only keeps this node from taking over. While there is a primary, callers are sent there.
        if problem and not (primary and isinstance(problem, OldKeyError)):
            return problem
        redirection = StandbyError("node.standby", node=primary.name if primary else "?")
        redirection.elsewhere = (primary.address,) if primary and primary.address else ()
        return redirection

    def _follow_and_find_problem(self, ledger: Ledger) -> SamestreamError | None:
        """Follow the ledger, and return what makes this node or the database unfit to go on.

        If the database has lost entries that this node has seen, a doubt is recorded there, which stops every node.
        """
        problem = None
        try:
            self._follow(ledger)
        except SamestreamError as error:
            pin = load_pin(self._home) if isinstance(error, HistoryBehindError) else None
            if pin:
                lease.cast_doubt(ledger.database, pin.state.generation, pin.state.seq)
            problem = error
        doubt = lease.read_doubt(ledger.database)
        if doubt and (not problem or isinstance(problem, HistoryBehindError)):
            _, lost_seq = doubt
            return NodeBehindError("node.behind", seen=lost_seq)
        return problem

    def _follow(self, ledger: Ledger) -> None:
        """Take in what is new on the ledger. Raise if the chain is broken or this home lacks the current key."""
        ledger.catch_up()
        ledger_access.require_continuity(self._home, ledger)
        if self._verified_seq != ledger.head.seq:
            self._verify_new_entries(ledger)
        self._sync_files(ledger)
        ledger_access.key_of(self._home, ledger)

    def _verify_new_entries(self, ledger: Ledger) -> None:
        since = None if self._verified_seq is None else min(self._verified_seq, ledger.head.seq)
        head = audit.verify_tail(ledger, since, self._extend_deadline)
        with suppress(OSError):  # The older pin is still true, and the next new entry brings another try.
            save_pin(self._home, pin_of(ledger.keys(), copy_roles.state_version_of(head)))
        self._verified_seq = head.seq

    def _sync_files(self, ledger: Ledger) -> None:
        """Bring the memory files in line with the ledger, if a commit or an erase may have changed them."""
        latest_entries = [ledger.latest(MemoryCommit), ledger.latest(Erase)]
        latest_seqs = [entry.seq for entry in latest_entries if entry]
        if latest_seqs != self._synced_seqs:
            with ledger.database.snapshot():
                mirror.catch_up(self._home, ledger)
            Spare(self._home).follow_erases(ledger)
            self._synced_seqs = latest_seqs
