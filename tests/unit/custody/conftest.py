"""A home with a real ledger and no resident."""

import pytest

from samestream.core.entries import EntryDraft, Lease
from samestream.home.folder import Home
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.resident import startup


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.prepare()
    return home


@pytest.fixture
def ledger(home):
    with Ledger(SQLite(home.ledger, writable=True)) as ledger:
        startup.load_persona_key(home, ledger)
        ledger.append([EntryDraft(Lease("here", ledger.database.site))])
        yield ledger
