"""An instant visit leaves nothing on the disk, however it ends."""

import shutil
import signal
import threading

import pytest

from samestream.home.folder import Home
from support.life import dumped, wait_for
from support.standin import Answer
from support.terminal import ENTER, Terminal
from support.visits import SECRET, snapshots
from support.world import World


def test_instant_is_not_indexed_and_is_off_the_disk_at_its_close(past, model):
    past.write("device/history", "\n# 1\n+Kept.\n\n# 2\n+I am wombat99.\n")
    model.script(Answer("So, wombat99.", [("write", {"path": "workspace/w", "text": "wombat99"})]), Answer("wombat99!"))
    with past.connect(past.contract(scope="instant", manner="be gentle about numbat42 🙂")) as line:
        line.say("I am wombat99.")
        assert line.recall("wombat99") == []
        assert past.files_holding("wombat99")
    assert past.files_holding("wombat99") == []
    assert past.files_holding("numbat42") == ["contract.yaml"]
    assert past.texts("message") == [SECRET, ""]
    assert "Kept." in past.read("device/history")
    assert "numbat42" in model.requests[-1]["messages"][0]["content"]
    assert not model.asides
    assert not snapshots(past)
    assert "Its words are erased." in past.attempt("say", "hello", "--trust", "instant").stderr
    past.run("verify")


def test_an_instant_close_that_meets_a_reader_says_so_and_is_finished_later(past):
    world = World(past)
    line = past.connect("instant")
    line.say("I am wombat99.")
    with past.being_read():
        assert "may still lie" in " ".join(map(str, line.say("wrap up").notices))
    world.wait(61)
    wait_for(lambda: not past.files_holding("wombat99"))


def test_only_a_close_that_erases_tells_of_a_scrub_that_cannot_finish(past, tmp_path):
    def notices_of_a_visit(scope):
        line = past.connect(scope)
        line.say("I am wombat99.")
        return " ".join(map(str, line.say("wrap up").notices))

    past.run("stop")
    spare = Home(past.path).spare
    shutil.rmtree(spare, ignore_errors=True)
    spare.symlink_to(tmp_path / "unplugged")
    past.run("start")
    assert "may still lie" in notices_of_a_visit("instant")
    assert "may still lie" not in notices_of_a_visit("session")


@pytest.mark.parametrize("how", ["hang up", "phrase"])
def test_another_lines_turn_holds_up_no_erasure_and_no_snapshot_is_missed(past, model, meanwhile, how):
    fleeting = past.connect("instant")
    session = past.connect("session")
    fleeting.say("I am wombat99.")
    session.say("The fence.")
    hold = threading.Event()
    model.script(Answer(hold=hold, text="Slow."))
    turn = meanwhile(past.say, "Meanwhile.")
    wait_for(lambda: "Meanwhile." in dumped(model.requests))
    if how == "hang up":
        fleeting.close()
    else:
        fleeting.say("wrap up")
    assert past.files_holding("wombat99") == []
    assert not turn.done()
    past.connect(past.contract(scope="instant", ttl_minutes=0.00001)).close()
    session.close()
    following = meanwhile(past.connect("session").say, "Go on.")
    wait_for(lambda: len(past.json("status")["waiting"]) == 2)
    hold.set()
    turn.result()
    following.result()
    assert "Buy a brush" in dumped(model.requests[-1])
    assert len(model.asides) == 1


@pytest.mark.parametrize("how", ["stop", "hang up"])
def test_an_instant_chat_is_erased_however_it_is_left(life, how):
    with Terminal(life, "--trust", "instant") as terminal:
        terminal.see("instant 5m left")
        terminal.type("I am wombat99.", ENTER)
        terminal.see("Noted.")
        assert life.files_holding("wombat99")
        if how == "stop":
            terminal.type("/stop", ENTER)
        else:
            terminal.child.kill(signal.SIGHUP)
        terminal.status()
    assert life.files_holding("wombat99") == []
