"""The spare copy of the ledger, and recovering from it."""

import shutil
from types import SimpleNamespace

import pytest

from samestream.core.entries import Device, EntryDraft, Unpairing
from samestream.custody import ledger_access, recovery
from samestream.custody.damaged_ledger import salvage
from samestream.errors import HistoryBehindError, LedgerDamagedError, SamestreamError
from samestream.ledger import spare_segments, sqlite
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger
from support.bare_ledger import erase, files_holding, said, say

LONG = "word " * 20_000  # Two of these fill a segment.


@pytest.fixture
def spare(home, ledger):
    spare = Spare(home)
    spare.copy_key()
    return spare


def segments(home):
    return {path.name: path.stat().st_ino for path in sorted(home.spare.glob("*.jsonl"))}


def recover(home, **options):
    losses = []
    aside = salvage(home, losses.append, **options)
    recovery.verify(home)
    return losses[0], aside


def copy_of(home, ledger):
    with ledger.database.reading() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return home.ledger.read_bytes()


def put_back(home, ledger, data):
    ledger.database.close()
    sqlite.remove(home.ledger)
    home.ledger.write_bytes(data)


def test_new_entries_leave_the_full_segments_alone(home, ledger, spare):
    say(ledger, *[LONG] * 5)
    spare.copy_all(ledger)
    *full, _ = segments(home).items()
    assert len(full) == 2
    assert not spare.copy_more(ledger)
    say(ledger, "One more.")
    spare.copy_all(ledger)
    assert list(segments(home).items())[:-1] == full
    assert [entry.header.seq for entry in spare.entries()] == list(range(1, ledger.head.seq + 1))


def test_an_erase_rewrites_only_the_segment_that_held_the_text(home, ledger, spare):
    seqs = say(ledger, LONG, LONG, LONG, "wombat99", LONG, LONG, LONG)
    spare.copy_all(ledger)
    before = segments(home)
    [holder] = files_holding(home.spare, "wombat99")
    shutil.copy(home.spare / holder, home.spare / ".0000000000-crash.tmp")
    erase(ledger, seqs[3])
    spare.follow_erases(ledger)
    assert files_holding(home.spare, "wombat99") == []
    assert [name for name, inode in segments(home).items() if inode != before[name]] == [holder]


def test_an_erase_is_followed_even_if_a_copy_came_first(home, ledger, spare):
    [seq] = say(ledger, "wombat99")
    spare.copy_all(ledger)
    erase(ledger, seq)
    spare.copy_all(ledger)
    spare.follow_erases(ledger)
    assert files_holding(home.spare, "wombat99") == []


def test_an_erase_takes_a_damaged_line_whose_seq_cannot_be_read(home, ledger, spare):
    [seq] = say(ledger, "wombat99")
    say(ledger, "Later.")
    spare.copy_all(ledger)
    path = spare_segments.path_of(home.spare, 1)
    path.write_bytes(path.read_bytes().replace(b"[[%d," % seq, b"[[?,"))
    erase(ledger, seq)
    spare.follow_erases(ledger)
    assert files_holding(home.spare, "wombat99") == []


def test_an_erase_fails_while_the_spare_copy_is_on_an_unplugged_disk(home, ledger, spare, tmp_path):
    [seq] = say(ledger, "wombat99")
    spare.copy_all(ledger)
    home.spare.rename(tmp_path / "unplugged")
    home.spare.symlink_to(tmp_path / "disk")
    erase(ledger, seq)
    with pytest.raises(SamestreamError, match="spare"):
        spare.follow_erases(ledger)
    (tmp_path / "unplugged").rename(tmp_path / "disk")
    spare.follow_erases(ledger)
    assert files_holding(tmp_path / "disk", "wombat99") == []


@pytest.mark.parametrize("damage", ["changed", "emptied", "deleted"])
def test_a_damaged_segment_is_found_and_mended(home, ledger, spare, damage):
    say(ledger, *[LONG] * 7)
    spare.copy_all(ledger)
    whole = list(spare.entries())
    path = home.spare / list(segments(home))[1]
    path.write_bytes(path.read_bytes().replace(b"word", b"wore", 1) if damage == "changed" else b"")
    if damage == "deleted":
        path.unlink()
    [span] = [span for span in spare.spans() if not spare.is_sound(ledger, *span)]
    spare.mend(ledger, *span)
    assert list(spare.entries()) == whole


def test_the_spare_copy_leaves_the_last_room_to_the_ledger(ledger, spare, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    with pytest.raises(SamestreamError, match="Free some room"):
        spare.copy_more(ledger)


def test_a_deleted_ledger_comes_back_whole_and_without_what_was_erased(home, ledger, spare):
    _, secret, _ = say(ledger, "One.", "wombat99", "Three.")
    spare.copy_all(ledger)
    erase(ledger, secret)
    spare.follow_erases(ledger)
    ledger.database.close()
    sqlite.remove(home.ledger)
    home.persona_key.unlink()
    with pytest.raises(LedgerDamagedError, match="spare copy"):
        ledger_access.open_for_reading(home)
    assert recovery.put_back_key(home)
    _, aside = recover(home)
    assert said(home) == ["One.", None, "Three."]
    assert aside is None


def test_the_ledger_and_the_spare_copy_make_up_for_each_other(home, ledger, spare):
    first, _, erased_late = say(ledger, "One.", "Two.", "wombat99")
    spare.copy_all(ledger)
    say(ledger, "Four.")
    erase(ledger, erased_late)  # A crash keeps the spare copy from following this.
    with ledger.database.writing() as connection:
        connection.exec_driver_sql(f"DELETE FROM entries WHERE seq = {first}")
    ledger.database.close()
    path = spare_segments.path_of(home.spare, 1)
    path.write_bytes(path.read_bytes().replace(b"Two.", b"Too."))
    loss, aside = recover(home)
    assert (loss.lost, loss.bodiless) == (0, 0)
    assert said(home) == ["One.", "Two.", None, "Four."]
    assert (aside / "ledger.db").exists()


@pytest.mark.parametrize(("ledger_only", "texts"), [(False, [None, "Later."]), (True, [None])])
def test_an_older_copy_brings_back_nothing_that_was_erased_or_revoked(home, ledger, spare, ledger_only, texts):
    [secret] = say(ledger, "wombat99")
    [device] = ledger.append([EntryDraft(Device("ab" * 32, "stolen phone"), "owner")])
    older = copy_of(home, ledger)
    say(ledger, "Later.")
    erase(ledger, secret)
    ledger.append([EntryDraft(Unpairing(), "owner", (device.seq,))])
    spare.copy_all(ledger)
    put_back(home, ledger, older)
    with pytest.raises(HistoryBehindError):
        recovery.verify(home)
    recover(home, ledger_only=ledger_only)
    assert said(home) == texts
    assert files_holding(home.path, "wombat99") == []
    with ledger_access.open_for_reading(home) as recovered:
        assert [entry.cites for entry in recovered.all_of_kind(Unpairing)] == [(device.seq,)]
        spare.copy_all(recovered)


def test_a_forked_ledger_is_set_aside_and_not_mixed_in(home, ledger, spare):
    say(ledger, "Shared.")
    older = copy_of(home, ledger)
    say(ledger, "Lived here.")
    spare.copy_all(ledger)
    put_back(home, ledger, older)
    with Ledger(sqlite.SQLite(home.ledger, writable=True)) as fork:
        say(fork, "Elsewhere.", "And more.", "And more.")
        with pytest.raises(SamestreamError, match="recover"):
            spare.copy_more(fork)
    _, aside = recover(home)
    assert said(home) == ["Shared.", "Lived here."]
    assert files_holding(aside, "Elsewhere.")


def test_the_only_copy_is_not_given_up_for_a_ledger_that_has_nothing(home, ledger, spare):
    say(ledger, "One.")
    spare.copy_all(ledger)
    put_back(home, ledger, b"")
    with pytest.raises(SamestreamError, match="whole life"):
        recover(home, ledger_only=True)
    recover(home)
    assert said(home) == ["One."]


def test_a_recovery_waits_for_the_disk_of_a_linked_spare_copy(home, ledger, spare, tmp_path):
    say(ledger, "One.")
    spare.copy_all(ledger)
    put_back(home, ledger, b"")
    home.spare.rename(tmp_path / "unplugged")
    home.spare.symlink_to(tmp_path / "disk")
    with pytest.raises(SamestreamError, match="Plug in"):
        recover(home)
    (tmp_path / "unplugged").rename(tmp_path / "disk")
    recover(home)
    assert said(home) == ["One."]


def test_removing_a_linked_spare_copy_leaves_the_owners_other_files(home, ledger, tmp_path):
    (tmp_path / "disk/photos").mkdir(parents=True)
    (tmp_path / "disk/thesis.txt").write_text("Mine.")
    home.spare.symlink_to(tmp_path / "disk")
    spare = Spare(home)
    spare.copy_key()
    spare.copy_for_upgrade(ledger)
    spare.remove()
    assert sorted(path.name for path in home.spare.iterdir()) == ["photos", "thesis.txt"]


def test_a_migration_needs_room_for_its_copy_and_no_more(home, ledger, spare, monkeypatch):
    say(ledger, *[LONG] * 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3_000_000))
    with pytest.raises(SamestreamError, match="earlier version"):
        spare.copy_for_upgrade(ledger)
    assert not segments(home)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50_000_000))
    spare.copy_for_upgrade(ledger)
    assert spare.head().seq == spare.last_upgrade()[1] == ledger.head.seq
