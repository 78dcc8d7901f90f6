"""A newer version takes over from a resident that is still running."""

import threading

from samestream.home.folder import Home
from support.actions import waiting
from support.coding_tasks import hand_over
from support.life import is_gone, wait_for
from support.standin import Answer


def test_the_turn_under_way_ends_first_and_the_hand_over_outlives_its_command(life, model, meanwhile):
    hold = threading.Event()
    model.script(Answer("Finished.", hold=hold))
    with life.connect() as line:
        turn = meanwhile(line.say, "One.")
        wait_for(lambda: model.requests)
        old = life.pass_for_release(0, 1, 0)
        command = life.spawn("say", "Never sent.")
        assert "takes over once" in command.stderr.readline()
        command.kill()
        command.communicate()
        assert not is_gone(old)
        hold.set()
        assert turn.result().text == "Finished."

    wait_for(lambda: is_gone(old) and not Home(life.path).is_upgrading())
    assert life.json("status")["pid"] not in (None, old)
    assert life.texts("message") == ["One."]
    assert len(model.requests) == 1


def test_a_newer_resident_is_used_and_one_that_works_is_not_stopped_for_a_config_that_does_not(life):
    life.say("One.")
    pid = life.pass_for_release(99, 0, 0)
    life.run("say", "Two.")
    assert life.address["pid"] == pid

    life.pass_for_release(0, 1, 0)
    life.write("config.toml", "no_such_key = 1")
    assert "no_such_key" in life.fails("say", "Three.")
    assert not is_gone(pid)


def test_a_command_from_a_chat_app_is_answered_before_its_resident_is_replaced(life):
    life.say("One.")
    old = life.pass_for_release(0, 1, 0)
    life.env["SAMESTREAM_CHAT"] = "5"
    life.run("orders")
    assert not Home(life.path).is_upgrading()
    assert "give it again" in life.fails("status")
    del life.env["SAMESTREAM_CHAT"]
    wait_for(lambda: is_gone(old) and not Home(life.path).is_upgrading())
    assert life.json("status")["pid"] not in (None, old)


def test_what_holds_the_hand_over_up_can_be_seen_and_answered(life, model, git):
    hand_over(life, model, "write 42")
    [permit] = wait_for(lambda: waiting(life))
    old = life.pass_for_release(0, 1, 0)
    assert waiting(life) == [permit]
    assert not is_gone(old)
    life.run("orders", "approve", str(permit["seq"]))
    wait_for(lambda: is_gone(old) and not Home(life.path).is_upgrading())
    assert [order["action"] for order in waiting(life)] == ["merge"]
