"""A home with a real ledger and no resident."""

import pytest

from samestream.core.entries import EntryDraft, Lease
from samestream.custody import age_encryption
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


@pytest.fixture
def quick_passphrases(monkeypatch):
    encrypt = age_encryption.encrypt
    monkeypatch.setattr(age_encryption, "encrypt", lambda pieces, passphrase, *_: encrypt(pieces, passphrase, 2))
