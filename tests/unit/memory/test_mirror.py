"""Bringing a home's files up to date with its ledger."""

from types import SimpleNamespace

import pytest

from samestream.home.folder import Home
from samestream.memory import mirror

EMPTY_LEDGER = SimpleNamespace(latest=lambda _: None, files=lambda deleted: {})


@pytest.mark.parametrize("record", ["", "\n", " \n\t"])
def test_a_blank_record_is_begun_afresh(record, tmp_path):
    home = Home(tmp_path)
    home.prepare()
    home.mirror_record.write_text(record)
    mirror.catch_up(home, EMPTY_LEDGER)
    assert home.mirror_record.read_text() == "0\n"
