import pytest

from support.note_keeper import NoteKeeper


@pytest.fixture
def keeper(tmp_path):
    note_keeper = NoteKeeper(tmp_path)
    with note_keeper.ledger:
        yield note_keeper
