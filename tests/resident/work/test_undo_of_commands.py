"""Undoing what a command did to files, and what becomes of the copies that this needs."""

import pytest

from samestream.core import entries as e
from samestream.core.trust.contracts import PRESETS
from samestream.custody.ledger_access import open_as_writer
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.work.undo.copies import digest_of
from support.actions import act, ask
from support.life import KEY, tree


@pytest.fixture
def run(life, model):
    """A function that has the model run a command, and returns the number of its order."""
    life.run("grants", "add", "run", "--for", "1h")

    def run_command(command):
        assert "done" in ask(life, model, act("run", command=command))[0]
        return str(life.lines("receipts")[0]["seq"])

    return run_command


def test_a_large_folder_comes_back_and_the_owner_is_told_what(life, run):
    workspace = life.path / "workspace"
    for number in range(1000):
        life.write(f"workspace/photos/{number % 10}/{number}", bytes([number % 256]) * 10_000)
    before = tree(workspace)
    order = run("rm -r photos; seq 100 124 | xargs touch")
    receipt = life.json("receipts", "show", order)
    assert receipt["changed"][0] == f"{workspace}/100"
    assert len(receipt["changed"]) + receipt["more_changed"] == 26
    assert "and 6 more" in life.run("receipts", "show", order)
    life.run("stop")
    assert f"{workspace}/100, " in life.run("undo", order)
    assert tree(workspace) == before


def test_no_copy_holds_a_secret_and_yet_its_file_comes_back(life, run):
    life.write("secrets.toml", f'A_API_KEY = "{KEY}"')
    life.write("workspace/.env", f"KEY={KEY}\n")
    order = run("rm .env")
    assert life.files_holding(KEY) == ["secrets.toml"]
    life.write("secrets.toml", "")
    assert "no longer set" in life.fails("undo", order)
    life.write("secrets.toml", f'A_API_KEY = "{KEY}"')
    life.run("undo", order)
    assert life.read("workspace/.env") == f"KEY={KEY}\n"


def test_an_erase_takes_the_copies_that_may_hold_the_words_and_leaves_the_others(life, run):
    life.say("The code is wombat99.")
    life.write("workspace/a", "It is wombat99.")
    life.write("workspace/b", "wombat99".encode("utf-16"))
    life.write("workspace/c", "Nothing much.")
    life.write("workspace/d", "Also wombat99.")
    holding, unreadable, clean = map(run, ["rm a", "rm b", "rm c"])
    (life.path / "workspace/d").unlink()
    life.run("erase", "--text", "wombat99", "--yes")
    assert life.files_holding("wombat99") == []
    for order in (holding, unreadable):
        assert "no longer kept" in life.fails("undo", order)
    life.run("undo", clean)
    assert life.read("workspace/c") == "Nothing much."


def test_a_receipt_whose_copies_are_on_the_ledger_as_in_the_first_release_can_be_undone(life):
    life.run("start")
    life.run("stop")
    life.write("workspace/new", "new")
    new = str(life.path / "workspace/new")
    changed = e.Changed(new, digest_of(new)), e.Changed(str(life.path / "workspace/old"), "", 0o100640, copy=1)
    home = Home(life.path)
    with open_as_writer(home, load_config(home.config)) as ledger:
        order, *_ = ledger.append(
            [
                e.EntryDraft(e.Order("run", "{}", "run: mv old new", e.Origin("owner", PRESETS["continuity"]), 0)),
                e.EntryDraft(e.Outcome("done", changed=changed), cites=(-1,)),
                e.EntryDraft(e.File("old", "old\r\n"), "agent", (-1,)),
            ]
        )
    life.run("undo", str(order.seq))
    assert tree(life.path / "workspace") == {life.path / "workspace/old": b"old\r\n"}
