"""What is said of the backups in the folder comes from reading them."""

import os
from pathlib import Path

import pytest

from samestream.core.entries import Recovery
from samestream.custody import age_encryption, backup_folder, backup_health, ledger_access, recovery
from samestream.custody.omissions import Omissions
from samestream.errors import SamestreamError
from samestream.home import backup_records
from samestream.home.config import BackupConfig
from samestream.ledger.erased_in_backups import BackedUpState, may_hold_erased
from support.bare_ledger import erase, say

pytestmark = pytest.mark.usefixtures("quick_passphrases")


@pytest.fixture
def config(tmp_path):
    return BackupConfig(str(tmp_path / "safe"), keep=2)


def back_up(home, config):
    return backup_folder.add_backup_to_folder(home, config, "word", Omissions(), lambda _: None)


def states(home, config):
    return [info.state for info, _ in backup_folder.find_backups(home, config, backup_folder.persona_id_of(home))]


def test_an_emptied_backup_is_not_called_sound_and_displaces_no_good_one(home, ledger, config):
    good = back_up(home, config)
    say(ledger, "One.")
    back_up(home, config).write_bytes(b"")
    assert states(home, config) == ["damaged", "sound"]
    with pytest.raises(SamestreamError, match="empty or cut short"):
        backup_health.check_backups(home, config, "word")
    say(ledger, "Two.")
    back_up(home, config)
    assert good.exists()


def test_a_changed_backup_is_unchecked_until_it_is_read(home, ledger, config):
    path = back_up(home, config)
    whole = path.read_bytes()
    path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert states(home, config) == ["unchecked"]
    backup_folder.check_folder(home, config, "word", lambda _: None)
    assert states(home, config) == ["damaged"]
    path.write_bytes(whole)
    assert "is sound" in backup_health.check_backups(home, config, "word").text


def test_a_backup_that_cannot_be_read_back_is_not_kept(home, ledger, config, monkeypatch):
    good = back_up(home, config)
    erase(ledger, *say(ledger, "wombat99"))
    monkeypatch.setattr(age_encryption, "encrypt", lambda pieces, _: [b"age-encryption.org/v1\n"])
    with pytest.raises(SamestreamError, match="could not be read back"):
        back_up(home, config)
    assert os.listdir(config.folder) == [good.name]


def test_the_next_backup_replaces_those_from_before_an_erase(home, ledger, config):
    [secret] = say(ledger, "wombat99")
    back_up(home, config)
    erase(ledger, secret)
    assert "still hold what was erased" in backup_health.check_backups(home, config, "word").text
    newest = back_up(home, config)
    assert os.listdir(config.folder) == [newest.name]


def test_a_folder_is_away_only_if_it_had_backups(home, ledger, config, tmp_path):
    assert not backup_records.is_folder_away(home, config)
    back_up(home, config)
    assert not backup_records.is_folder_away(home, config)
    Path(config.folder).rename(tmp_path / "unplugged")
    assert backup_records.is_folder_away(home, config)


def test_a_backup_that_never_had_the_erased_entry_stays(home, ledger, config):
    older = back_up(home, config)
    [secret] = say(ledger, "wombat99")
    back_up(home, config)
    erase(ledger, secret)
    newest = back_up(home, config)
    assert set(os.listdir(config.folder)) == {older.name, newest.name}


def test_an_erase_after_a_recovery_spares_the_backups_of_the_lost_time(home, ledger):
    [shared] = say(ledger, "In both.")
    lost_time = BackedUpState(seq=shared + 100, generation=ledger.head.generation)
    body = Recovery(lost=0, breaks=(), site=ledger.database.site, signature="")
    recovery.open_generation(ledger, ledger_access.key_of(home, ledger), 0, body)
    erase(ledger, *say(ledger, "wombat99"))
    assert may_hold_erased(home, ledger, [lost_time]) == [False]
    erase(ledger, shared)
    assert may_hold_erased(home, ledger, [lost_time]) == [True]


def test_a_mount_point_without_its_disk_is_told_from_a_folder_that_was_emptied(
    home, ledger, config, tmp_path, monkeypatch
):
    mounted = {"/", str(tmp_path)}
    monkeypatch.setattr(os.path, "ismount", lambda path: str(path) in mounted)
    back_up(home, config).unlink()
    assert not backup_records.is_disk_unmounted(home, config)
    mounted.remove(str(tmp_path))
    assert backup_records.is_disk_unmounted(home, config)
