"""Backups and exports of a home that is damaged, or that changes while it is read."""

import os

import pytest

from samestream.custody import backup_writer, export, recovery, restore
from samestream.custody.omissions import Omissions
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.ledger import sqlite
from samestream.ledger.spare import Spare
from support.bare_ledger import erase, files_holding, said, say

PASSPHRASE = os.environ["SAMESTREAM_PASSPHRASE"]

pytestmark = pytest.mark.usefixtures("quick_passphrases")


def ignore(_):
    pass


def restored(path):
    copy = Home(path.with_name("copy"))
    restore.restore_home(copy, path, PASSPHRASE, ignore)
    recovery.verify(copy)
    return copy


def test_a_backup_and_an_export_have_what_is_left_and_say_what_is_not(home, ledger, tmp_path):
    _, lost, changed, _ = say(ledger, "One.", "Two.", "Three.", "Four.")
    with ledger.database.writing() as connection:
        connection.exec_driver_sql(f"DELETE FROM entries WHERE seq = {lost}")
        connection.exec_driver_sql(f"UPDATE bodies SET content = salt WHERE seq = {changed}")
    home.skills.rmdir()
    home.skills.symlink_to(tmp_path / "unplugged")

    omissions = Omissions()
    record = backup_writer.write_backup(home, tmp_path / "life.age", PASSPHRASE, omissions, ignore)
    of_ledger, of_folder = omissions.reasons
    assert "At least 1 entries could not be read, and 1 more" in of_ledger
    assert "skills" in of_folder
    assert record.state == "partial"
    assert said(restored(tmp_path / "life.age")) == ["One.", None, "Four."]

    export.export(home, tmp_path / "out", None, Omissions(), ignore)
    [month] = (tmp_path / "out/history").iterdir()
    quoted = [line for line in month.read_text().splitlines() if line.startswith(">")]
    assert quoted == [
        "> One.",
        "> (lost)",
        "> Four.",
    ]
    assert of_ledger in (tmp_path / "out/README.md").read_text()


def test_the_spare_copy_makes_a_backup_whole_without_ledger_or_key(home, ledger, tmp_path):
    say(ledger, "One.")
    Spare(home).copy_all(ledger)
    Spare(home).copy_key()
    ledger.database.close()
    sqlite.remove(home.ledger)
    home.persona_key.unlink()
    assert backup_writer.write_backup(home, tmp_path / "life.age", PASSPHRASE, Omissions(), ignore).state == "sound"
    assert said(restored(tmp_path / "life.age")) == ["One."]
    assert not home.ledger.exists()


def test_a_move_leaves_nothing_out(home, ledger, tmp_path):
    home.skills.rmdir()
    home.skills.symlink_to(tmp_path / "unplugged")
    with pytest.raises(SamestreamError, match="skills"):
        backup_writer.write(home, tmp_path / "move.age", PASSPHRASE, ignore)


def test_an_erase_can_finish_while_an_export_reads_and_is_not_taken_for_damage(home, ledger, tmp_path):
    *_, secret = say(ledger, *["word " * 20_000] * 5, "wombat99")
    busy = []

    def erase_once(_):
        if not busy:
            erase(ledger, secret)
            with ledger.database.reading() as connection:
                busy.append(connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar())

    omissions = Omissions()
    export.export(home, tmp_path / "out", None, omissions, erase_once)
    assert busy == [0]
    assert omissions.reasons == []
    assert files_holding(tmp_path / "out", "wombat99") == []
