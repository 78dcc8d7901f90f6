"""The orders and grants that let an action run."""

import pytest

from support.actions import DAY, HOUR, act, act_that_asks, approve, ask, processes, waiting
from support.chat_apps import SERVICES, connect
from support.http_caller import Caller
from support.life import KEY, dumped, wait_for
from support.standin import Answer
from support.world import World


def test_an_approval_is_for_one_exact_action_once_and_waiting_blocks_nothing(life, model):
    world = World(life)
    count = act_that_asks("echo x >> n # \u202e")
    assert "put to the owner" in ask(life, model, count, count)[1]
    assert life.say("Meanwhile.").text == "Noted."
    life.kill()
    world.start()
    [order] = waiting(life)
    assert order["shown"].endswith(": echo x >> n # \\u202e")
    assert life.json("status")["orders"] == 1
    assert approve(life)["state"] == "done"
    assert "has ended: done" in dumped(model.requests[-1])
    assert "is: done" in life.fails("orders", "approve", str(order["seq"]))
    ask(life, model, count)
    life.run("orders", "deny", str(waiting(life)[0]["seq"]))
    ask(life, model, count)
    assert "declined" in dumped(model.requests[-1])
    late = str(waiting(life)[0]["seq"])
    world.start(later=DAY + 1)
    assert "is: expired" in life.fails("orders", "approve", late)
    assert life.read("workspace/n") == "x\n"
    assert [each["state"] for each in life.lines("receipts")] == ["expired", "declined", "done"]
    life.run("verify")


def test_a_grant_is_narrow_and_ends(life, model):
    life.write("secrets.toml", f'GH_TOKEN = "{KEY}"\nOTHER_TOKEN = "other-token-0451"')
    life.configure(model, top='[work]\nsecrets = ["GH_TOKEN", "OTHER_TOKEN"]')
    world = World(life)
    granted = act("run", command="echo hello $GH_TOKEN.", secrets=["OTHER_TOKEN"])
    ask(life, model, granted)
    approve(life, "--for", "1h")
    more = (
        act("run", command="true", network=True, secrets=["OTHER_TOKEN"]),
        act("run", command="echo $GH_TOKEN; test $GH_TOKEN", secrets=["GH_TOKEN"]),
    )
    said = ask(life, model, granted, *more, act("run", command=":", secrets=["HOME"]))
    assert "hello ." in said[0]
    assert "not among" in said[3]
    assert len(waiting(life)) == 2
    done = approve(life)
    assert done["output"] == "[secret]"
    assert done["state"] == "done"
    assert life.lines("receipts")[1]["allowed_by"] == life.lines("grants")[0]["seq"]
    world.wait(HOUR + 1)
    assert "put to the owner" in ask(life, model, granted)[0]
    assert life.lines("grants") == []
    assert life.files_holding(KEY) == ["secrets.toml"]
    assert "at most 90d" in life.fails("grants", "add", "run", "--for", "91d")


def test_an_approval_for_a_time_never_grants_any_host(life, model):
    ask(life, model, act("run", command="true", network=True))
    done = life.attempt("orders", "approve", str(waiting(life)[0]["seq"]), "--for", "1h")
    assert done.returncode == 0
    assert "Nothing was granted" in done.stderr
    assert life.lines("grants") == []
    life.run("grants", "add", "run", "network=true", "host=*", "--for", "1h")
    assert "done" in ask(life, model, act("run", command="true", network=True))[0].splitlines()[0]


def test_a_limited_device_can_neither_act_nor_approve(life, model):
    life.run("grants", "add", "run", "--for", "1h")
    ask(life, model, act("run", command="true", network=True))
    tool = Caller(life)
    seq = waiting(life)[0]["seq"]
    tool.token = tool.call("POST", "/v1/handshake", tool.proof() | {"tool": True})[1]["token"]
    tool.call("POST", "/v1/trust", {})
    assert [
        tool.call("POST", path, {"act": "approve"})[0] for path in (f"/v1/orders/{seq}", "/v1/grants", "/v1/jobs")
    ] == [403] * 3
    model.script(Answer(calls=[act("run", command="touch x")]))
    tool.follow(tool.call("POST", "/v1/messages", {"text": "Do it.", "key": "a" * 32})[1]["seq"])
    assert "no such tool" in life.texts("tool_result")[-1]
    assert life.lines("receipts") == []


@pytest.mark.parametrize("service", SERVICES)
def test_an_order_is_answered_with_a_button(home, model, service):
    with service() as app:
        connect(home, model, app)
        home.write("config.toml", f'{home.read("config.toml")}\n[actions.say]\ncommand = ["echo", "wombat99"]')
        model.script(Answer(calls=[act("say")]), Answer("It printed."))
        app.post("Do it.")
        wait_for(lambda: "say: echo wombat99" in " ".join(app.received()))
        app.press("For an hour")
        wait_for(lambda: "It printed." in app.received())
        assert "wombat99" in model.requests[-1]["messages"][-1]["content"]
        assert len(home.lines("grants")) == 1
        home.run("stop")


@pytest.mark.parametrize(
    "point", ["before:order", "after:order", "before:outcome", "after:outcome", "before:tool_result", "during"]
)
def test_a_kill_at_any_point_never_runs_an_action_twice(life, model, point, meanwhile):
    life.run("grants", "add", "run", "--for", "1h")
    count = act("run", command="echo x >> n; sleep 452.0452" if point == "during" else "echo x >> n")
    model.objects = lambda body: model.script(
        Answer("Done.")
        if body["messages"][-1]["role"] == "tool" and "Order #" in body["messages"][-1]["content"]
        else Answer(calls=[count])
    )
    resident = life.serve_until("after:persona" if point == "during" else point)
    Caller(life).shake().call("POST", "/v1/messages", {"text": "Count.", "key": "a" * 32})
    if point == "during":
        wait_for((life.path / "workspace/n").exists)
        life.kill()
        wait_for(lambda: not processes("452.0452"))
    resident.wait(60)
    life.run("start")
    wait_for(lambda: life.texts("reply"))
    receipt, *earlier = life.lines("receipts")
    assert [each["state"] for each in earlier] == (["withdrawn"] if point == "after:order" else [])
    assert life.read("workspace/n") == "x\n"
    assert receipt["state"] == ("unknown" if point in ("during", "before:outcome") else "done")
    life.run("verify")


@pytest.mark.parametrize("point", ["before:mark", "after:mark"])
def test_a_kill_at_an_approval_loses_nothing(life, model, point):
    ask(life, model, act_that_asks("echo x >> n"))
    seq = waiting(life)[0]["seq"]
    resident = life.serve_until(point)
    with pytest.raises(OSError):
        Caller(life).shake().call("POST", f"/v1/orders/{seq}", {"act": "approve"})
    resident.wait(60)
    life.attempt("orders", "approve", str(seq))
    assert life.json("orders", "show", str(seq), "--follow")["state"] == "done"
    assert life.read("workspace/n") == "x\n"
