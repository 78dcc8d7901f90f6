"""Undoing what a command did to files, and what becomes of the copies that this needs."""

import pytest

from samestream.client.connection import Connection
from samestream.core import entries as e
from samestream.core.trust.contracts import PRESETS
from samestream.custody.ledger_access import open_as_writer
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.work.undo.copies import digest_of
from support.actions import act, approve, ask, at_rest
from support.life import KEY, tree, wait_for
from support.standin import Answer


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


def test_only_an_approved_command_can_change_a_file_that_has_no_copy(life, model):
    # A name with a secret is never written down, so this small file stands for one that is too large.
    life.write("secrets.toml", f'A_API_KEY = "{KEY}"')
    life.write(f"workspace/films/old/{KEY}", "film")
    life.write("workspace/thesis", "my thesis")
    before = tree(life.path / "workspace")
    command = "for f in films/old/*; do echo x > $f; rm $f; done; mv -T films/old films/new; rm -r thesis films"
    assert "name `workspace` as `folder`" in ask(life, model, act("run", command=command))[0]
    life.run("undo", str(life.lines("receipts")[0]["seq"]))
    assert tree(life.path / "workspace") == before

    ask(life, model, act("run", command="rm -r thesis films", folder="workspace"))
    order = str(approve(life)["seq"])
    assert "cannot put back" in life.run("receipts", "show", order)
    assert "cannot put back" in life.run("undo", order)
    assert life.read("workspace/thesis") == "my thesis"
    assert not (life.path / f"workspace/films/old/{KEY}").exists()


def test_where_no_snapshot_can_be_saved_the_workspace_is_read_only(life, model):
    life.write("workspace/thesis", "my thesis")
    life.write("undo/pending", "This is in the way.")
    told = ask(life, model, act("run", command="rm thesis"))[0]
    assert "name `workspace` as `folder`" in told
    assert "cannot be undone" not in told
    assert life.read("workspace/thesis") == "my thesis"


@pytest.mark.parametrize("mishap", ["crash", "erase"])
def test_the_undo_outlasts_a_crash_or_an_erase_during_the_command(life, model, mishap):
    life.say("The code is wombat99.")
    life.write("workspace/thesis", "my thesis")
    life.write("workspace/code", "It is wombat99.")
    model.script(Answer(calls=[act("run", command="rm thesis code; touch began; until [ -e go ]; do sleep .1; done")]))
    Connection(Home(life.path)).send("Do it.")
    wait_for((life.path / "workspace/began").exists)
    if mishap == "crash":
        life.kill()
        life.run("start")
    else:
        life.run("erase", "--text", "wombat99", "--yes")
        assert life.files_holding("wombat99") == []
        life.write("workspace/go", "")
    wait_for(lambda: life.lines("receipts"))
    at_rest(life)
    order = str(life.lines("receipts")[0]["seq"])
    ask(life, model, act("run", command="true"))
    life.run("undo", order)
    assert life.read("workspace/thesis") == "my thesis"
    assert (life.path / "workspace/code").exists() == (mishap == "crash")
