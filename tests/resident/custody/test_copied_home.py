"""A home that was copied by hand waits for `recover`."""

import subprocess

import pytest

from support.machines import outward

pytestmark = pytest.mark.sqlite_only


def test_a_copy_can_be_read_and_speaks_only_once_it_is_recovered(home, new_home, model):
    original = outward(home, model)
    original.say("One.")
    copy = new_home("copy")
    subprocess.run(["cp", "-a", f"{original.path}/.", copy.path], check=True)

    assert "is a copy" in copy.json("status")["problem"]
    assert "samestream recover" in copy.fails("say", "Are you the one?")
    assert "is a copy" in copy.fails("rotate-key", "--yes")
    assert copy.json("status")["state"] == "RECOVERY_ONLY"
    assert copy.texts("message") == ["One."]
    assert len(model.requests) == 1
    assert original.say("Two.").text == "Noted."

    original.run("stop")
    assert "never be merged" in copy.fails("recover", status=2)
    assert "is a copy" in copy.fails("say", "And now?")
    copy.run("recover", "--yes")
    assert copy.say("Three.").receipt.state_version.generation == 2
    assert copy.sql("SELECT id FROM site") != original.sql("SELECT id FROM site")


def test_a_renamed_home_goes_on(life, new_home):
    life.say("One.")
    life.run("stop")
    renamed = new_home("renamed")
    life.path.rename(renamed.path)
    assert renamed.say("Two.").receipt.state_version.generation == 1


def test_a_stale_copy_does_not_rotate_the_originals_backups_out(life, model, new_home, tmp_path):
    life.say("One.")
    life.run("stop")
    life.configure(model, top=f'[backup]\nfolder = "{tmp_path}/safe"\nkeep = 1')
    copy = new_home("copy")
    subprocess.run(["cp", "-a", f"{life.path}/.", copy.path], check=True)
    life.run("backup")
    backups = list((tmp_path / "safe").iterdir())

    assert "samestream backup FILE" in copy.fails("backup")
    assert list((tmp_path / "safe").iterdir()) == backups
    copy.run("backup", str(tmp_path / "copy.age"))
