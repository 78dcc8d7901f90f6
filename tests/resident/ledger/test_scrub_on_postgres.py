"""PostgreSQL keeps dead rows for any older transaction, even through a rewrite. A scrub must not end meanwhile."""

from contextlib import closing

import psycopg
import pytest

from samestream.errors import LedgerBusyError
from samestream.ledger import audit, scrub
from samestream.ledger import postgres as engine
from samestream.ledger.lease import Lease, NodeRecord
from samestream.ledger.store import Ledger
from support import postgres
from support.bare_ledger import erase, say
from support.life import wait_for

WORD = "zq7741xk"


@pytest.fixture
def ledger(new_database):
    with engine.Postgres(new_database(), None, writable=True) as database:
        lease = Lease(database, NodeRecord("id", "node", ""), 600)
        assert lease.take("", False)
        yield Ledger(database)
        lease.release()


def is_stored(ledger):
    return any(WORD.encode() in file.read_bytes() for file in postgres.files_of(ledger.database.url))


def try_to_scrub(ledger):
    try:
        list(scrub.steps(ledger.database))
    except LedgerBusyError:
        return False
    return True


@pytest.mark.parametrize(
    ("check", "blind_query"),
    [("COUNT_UNCLEAN_TABLES_SQL", "SELECT 0 WHERE %s = ''"), ("COUNT_OLDER_READERS_SQL", "SELECT 0")],
    ids=["before the rewrite", "after the rewrite"],
)
def test_either_check_finds_an_older_writer_in_another_database(ledger, new_database, monkeypatch, check, blind_query):
    [seq] = say(ledger, WORD)
    with closing(psycopg.connect(new_database())) as other, monkeypatch.context() as patch:
        patch.setattr(engine, check, blind_query)
        other.execute("CREATE TABLE other ()")
        erase(ledger, seq)
        assert not try_to_scrub(ledger)
        assert is_stored(ledger)
        other.rollback()
    wait_for(lambda: try_to_scrub(ledger))  # The server's own upkeep may be in the way for a moment.
    assert not is_stored(ledger)


def test_terms_with_capitals_pass_the_audit_before_and_after_an_erase(ledger):
    first, _ = say(ledger, "Acme™", "№ 5 or no, École")
    audit.verify(ledger)
    erase(ledger, first)
    wait_for(lambda: try_to_scrub(ledger))
    audit.verify(ledger)
