"""What happens to messages after a contract has lapsed or been revoked."""

import threading

import pytest

import samestream
from support.actions import DAY, HOUR
from support.http_caller import Caller
from support.life import dumped, wait_for
from support.standin import Answer
from support.visits import closed
from support.world import World


def test_with_ask_a_message_after_a_lapse_is_held_until_the_owner_renews(past, model):
    past.configure(model, top='[trust]\nrenew = "ask"')
    world = World(past)
    world.wait(8 * DAY)
    world.rested()
    asked = len(model.requests)
    assert "is held" in past.fails("say", "Still there?")
    assert "renew" in past.fails("sleep")
    world.start()
    assert past.json("trust")["held"]
    assert len(model.requests) == asked
    assert past.run("trust", "renew") == "Noted.\n"
    assert "Still there?" in dumped(model.requests[-1])
    assert "zq7741xk" in dumped(model.requests[-1])
    world.wait(8 * DAY)
    past.fails("say", "Never sent.")
    past.run("trust", "set", "continuity")
    world.wait(8 * DAY)
    past.fails("say", "Nor this.")
    past.run("trust", "set", "instant")
    past.say("Hi.")
    assert "Nor this." not in dumped(model.requests)
    assert past.texts("failure") == ["closed"]


@pytest.mark.parametrize("trust", [None, "session"])
def test_revocation_stops_a_turn_and_holds_until_the_owner_renews(past, model, meanwhile, trust):
    model.script(Answer("So far", [("read", {"path": "silt/bees.md"})], hold=threading.Event()))
    line = past.connect(trust)
    turn = meanwhile(line.say, "Tell me.")
    wait_for(lambda: len(model.requests) == 2)
    assert "Trust is revoked" in past.attempt("trust", "revoke").stderr
    with pytest.raises(samestream.SamestreamError, match="closed before this was answered"):
        turn.result()
    assert set(closed(past)) == {"revoked"}
    assert len(model.requests) == 2
    assert not past.entries("tool_call")
    past.kill()
    model.script(Answer(calls=[("recall", {"query": "locker bees"}), ("read", {"path": "user.md"})]))
    assert "Trust is revoked" in " ".join(map(str, line.say("What do you know?").notices))
    assert not [word for word in ("zq7741xk", "Ada", "swarmed") if word in dumped(model.requests[2:])]
    past.run("trust", "renew")
    past.say("And now?")
    assert "zq7741xk" in dumped(model.requests[-1])
    assert "What do you know?" not in dumped(model.requests[-1])
    assert past.json("trust")["scope"] == "continuity"


def test_a_lapsed_line_is_not_renewed_after_a_revocation(past, model):
    world = World(past)
    line = past.connect("session")
    world.wait(4 * HOUR)
    world.rested()
    past.run("trust", "revoke")
    line.say("Hello?")
    assert "Ada" not in dumped(model.requests[-1])


def test_a_revocation_comes_before_what_a_stopped_resident_had_accepted(past, model):
    model.script(Answer(hold=threading.Event()))
    Caller(past).shake().send("Go on.")
    wait_for(lambda: len(model.requests) == 2)
    past.run("stop")
    past.run("trust", "revoke")
    assert len(model.requests) == 2
    assert past.texts("failure") == ["closed"]
    assert closed(past) == ["revoked"]


def test_a_lines_own_held_message_is_let_through_by_number_or_erased_in_time(past, model):
    past.configure(model, top='[trust]\nrenew = "ask"')
    world = World(past)
    line = past.connect("instant")
    for text in ("One.", "I am wombat99."):
        world.wait(301)
        world.rested()
        with pytest.raises(samestream.SamestreamError, match=r"trust renew \d+`") as held:
            line.say(text)
        if text == "One.":
            assert past.run(*str(held.value).split("`")[1].split()[1:]) == "Noted.\n"
    world.wait(301)
    wait_for(lambda: not past.files_holding("wombat99"))
    assert "wombat99" not in dumped(model.requests)
    assert line.say("wrap up").text.startswith("We'll stop here.")


def test_setting_the_contract_that_lapsed_renews_it(past, model):
    world = World(past)
    past.say(*["More."] * 6)
    world.wait(8 * DAY)
    world.rested()
    past.run("trust", "set", "continuity")
    past.say("Again.")
    assert "zq7741xk" in dumped(model.requests[-1])
