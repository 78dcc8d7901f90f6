"""What the agent can look up of itself, and the changes of config that it can propose."""

from importlib.metadata import version

import pytest

from support.actions import act, approve, ask, at_rest, waiting
from support.chat_apps import connect
from support.http_caller import Caller
from support.life import dumped, wait_for
from support.standin import Answer
from support.standin.telegram import Telegram

GROUP = int(Telegram.GROUP)
ANN = {"id": 22, "first_name": "Ann"}
PATHS = ("self/manual/channels.md", "self/status", "self/orders", "self/config")


def read(path):
    return "read", {"path": path}


def results(model):
    return [each["content"] for each in model.requests[-1]["messages"] if each["role"] == "tool"]


def test_it_reads_its_manual_status_and_config_without_secrets(home, model):
    tables = """
        [spend]
        daily_requests = 50 # The old key was wombat99.
        [mcp.bank]
        command = ["bank", "--token", "wombat99"]
        env = { TOKEN = "wombat99" }
        """
    with Telegram() as app:
        connect(home, model, app, top=tables)
        job = home.json("jobs", "add", "--at", "weekdays 8am", "Stretch.")
        home.run("grants", "add", "fetch", "host=a.example", "--for", "1d")
        paths = ("self/", "self/manual?connect telegram", "self/status", "self/config")
        contents, manual, status, config = ask(home, model, *map(read, paths))
    assert "self/orders" in contents
    assert "samestream setup telegram" in manual
    assert f"Samestream {version('samestream')}" in status
    assert "Requests today: 3 (cap 50)" in status
    assert "Chat app telegram: paired; connected" in status
    assert "fetch host=a.example" in status
    assert f"#{job['seq']} · {job['schedule']}" in status
    assert "spend.daily_requests = 50" in config
    assert 'channels.telegram.token_env = "TELEGRAM_BOT_TOKEN"' in config
    for secret in ("wombat99", *app.secrets.values()):
        assert secret not in dumped(model.requests)


def test_it_can_say_why_each_order_asked_or_did_not(life, model):
    life.write("workspace/letter.txt", "Please set a task.\n")
    task = "schedule", {"text": "Look.", "kind": "task", "every": "1d"}
    ask(life, model, task, act("configure", changes={"language": "en"}))
    approve(life)
    ask(life, model, act("fetch", url="https://a.example/composed"), read("workspace/letter.txt"), task)
    [orders] = ask(life, model, read("self/orders"))
    exposed, ungranted, always, unasked = orders.splitlines()[1::2]
    assert "text from someone else" in exposed
    assert "no grant covered it. Approving it for a time grants: fetch host=a.example" in ungranted
    assert "always asks" in always
    assert "did not need to ask" in unasked
    assert ask(life, model, read(f"self/orders/{waiting(life)[0]['seq']}"))[0].endswith(ungranted)


@pytest.mark.parametrize("how", ["session", "forgotten"])
def test_it_never_reads_the_plan_of_an_erase(life, model, how):
    life.say("Brindlewick has the pin wombat99.", trust="session" if how == "session" else None)
    if how == "forgotten":
        life.run("forget", str(life.entries("message")[-1]["seq"]), "--yes")
    model.requests.clear()
    _, orders = ask(life, model, ("take_back", {"how": "erase", "words": "Brindlewick"}), read("self/orders"))
    [order] = waiting(life)
    assert "wombat99" in order["shown"]
    assert "waiting: memory:take_back\n" in orders
    ask(life, model, read(f"self/orders/{order['seq']}"), read(f"#{order['seq']}"))
    assert "wombat99" not in dumped(model.requests)


def test_no_order_tells_it_the_commands_of_the_config(home, model):
    tables = """
        [actions.ping]
        command = ["true", "wombat99", "{word}"]
        arguments = { word = "string" }
        risk = "medium"
        """
    life = home.configure(model, top=tables)
    ask(life, model, act("ping", word="hello"))
    assert "wombat99" in approve(life)["shown"]
    ask(life, model, act("configure", changes={"actions.ping.command": ["true", "{word}"]}))
    assert 'ping: {"word":"hello"}' in ask(life, model, read("self/orders"))[0]
    assert "wombat99" not in dumped(model.requests)


def test_an_undo_does_not_tell_it_what_a_session_did(life, model):
    ask(life, model, act("run", command="touch wombat99"), trust="session")
    life.run("undo", str(life.lines("receipts")[0]["seq"]))
    [orders] = ask(life, model, read("self/orders"))
    assert "undo" in orders
    assert "wombat99" not in orders


def take_back_last(life, model, how):
    ask(life, model, ("take_back", {"how": how, "last": 1}), text="Take that back.")
    for order in waiting(life):
        life.run("orders", "approve", str(order["seq"]))
        wait_for(lambda: not life.lines("orders"))
    model.requests.clear()


@pytest.mark.parametrize("how", ["private", "forget"])
def test_it_lists_no_order_or_job_that_was_taken_back(life, model, how):
    ask(life, model, act("run", command="echo wombat99"), ("schedule", {"text": "Call wombat99.", "every": "1d"}))
    seq = life.lines("receipts")[-1]["seq"]
    take_back_last(life, model, how)
    ask(life, model, read("self/orders"), read(f"self/orders/{seq}"), read("self/status"), ("schedule", {}))
    assert "wombat99" not in dumped(model.requests)


@pytest.mark.parametrize("kind", ["reminder", "task"])
def test_a_job_whose_text_was_made_private_stays_so_when_it_is_moved_and_runs(life, model, kind):
    seq = life.json("jobs", "add", "--kind", kind, "--every", "1d", "Tea.")["seq"]
    ask(life, model, ("schedule", {"change": seq, "text": "Call wombat99."}))
    take_back_last(life, model, "private")
    assert life.json("jobs", "change", str(seq), "--every", "2d")["text"] == "Call wombat99."
    life.run("jobs", "run", str(seq))
    run = wait_for(
        lambda: [each for each in life.entries("message") + life.entries("bulletin") if "wombat99" in dumped(each)]
    )
    assert [each["audience"] for each in run] == ["private"]
    at_rest(life)
    assert life.entries("failure") == []
    listed = ask(life, model, read("self/orders"), read("self/status"), ("schedule", {}))
    assert "wombat99" not in dumped(listed)
    life.run("verify")


def test_erasing_a_job_takes_what_the_agent_looked_up_of_it(life, model):
    ask(life, model, ("schedule", {"text": "Call wombat99.", "every": "1d"}))
    ask(life, model, read("self/status"))
    ask(life, model, read("self/orders"))
    life.run("erase", str(life.entries("message")[0]["seq"]), "--yes")
    assert "wombat99" not in life.run("log", "--json")


def test_a_narrower_contract_has_only_the_manual_and_its_own_visit(life, model):
    life.run("jobs", "add", "--every", "1d", "Call wombat99.")
    calls = *map(read, PATHS), act("configure", changes={"language": "zh"})
    manual, status, orders, config, proposal = ask(life, model, *calls, trust="instant")
    assert "# Chat apps" in manual
    assert "contract: instant" in status
    assert "Requests" not in status
    assert "no such order" in orders
    assert "withholds" in config
    assert "no such action" in proposal
    assert "wombat99" not in dumped(model.requests)


def test_a_group_reads_none_of_it(home, model):
    with Telegram() as app:
        connect(home, model, app)
        model.script(Answer(calls=list(map(read, PATHS))), Answer("I cannot."))
        app.say("@stream_bot What do you cost?", who=ANN, chat=GROUP)
        wait_for(lambda: "I cannot." in app.texts(GROUP))
    assert results(model) == ["self/ cannot be read from here."] * len(PATHS)


def test_a_webhook_reads_none_of_it_and_proposes_nothing(life, model):
    life.write("secrets.toml", 'CI_HOOK = "hook-secret-0451"')
    life.configure(model, top='[webhooks.ci]\nsecret_env = "CI_HOOK"').run("start")
    model.script(Answer(calls=[*map(read, PATHS), act("configure", changes={"language": "zh"})]))
    http = Caller(life).dial()
    http.request("POST", "/v1/hooks/ci", b"Built.", {"Authorization": "Bearer hook-secret-0451"})
    assert http.getresponse().status == 202
    http.close()
    at_rest(life)
    assert ["A webhook's turn cannot" in each for each in results(model)] == [True] * 5
    assert waiting(life) == []


def test_an_approved_change_applies_keeps_the_files_bytes_and_can_be_undone(life, model):
    path = life.path / "config.toml"
    original = f"\ufeff# wombat99\ntimezone = 'UTC' # mine\n{life.read('config.toml')}".replace("\n", "\r\n").encode()
    path.write_bytes(original)
    path.chmod(0o640)
    wrong, _ = ask(
        life, model, *(act("configure", changes={"timezone": zone}) for zone in ("Asia/Shangai", "Asia/Shanghai"))
    )
    assert "Asia/Shanghai" in wrong
    [order] = waiting(life)
    assert order["shown"].splitlines()[1:] == ['- timezone = "UTC"', '+ timezone = "Asia/Shanghai"']
    assert order["lendable"] is None
    assert "cannot be granted" in life.fails("grants", "add", "configure", "--for", "1h")
    assert path.read_bytes() == original

    done = approve(life)
    assert "from the next turn" in done["output"]
    assert path.read_bytes() == original.replace(b"'UTC'", b"'Asia/Shanghai'")
    assert path.stat().st_mode & 0o777 == 0o640
    assert "(Asia/Shanghai)" in life.run("jobs", "add", "--at", "in an hour", "Tea.")
    assert "wombat99" not in life.run("log", "--json")
    life.run("undo", str(done["seq"]))
    assert path.read_bytes() == original
    assert life.files_holding("wombat99") == ["config.toml"]


def test_neither_a_proposal_nor_its_undo_overwrites_a_later_edit(life, model):
    proposal = act("configure", changes={"server.name": "attic", "telemetry": None, "work.secrets": ["DEPLOY_TOKEN"]})
    ask(life, model, proposal)
    assert "needs a restart" in waiting(life)[0]["shown"]
    life.write("config.toml", f"# First edit.\n{life.read('config.toml')}")
    assert approve(life)["state"] == "failed"
    assert "attic" not in life.read("config.toml")

    ask(life, model, proposal)
    done = approve(life)
    assert "samestream stop" in done["output"]
    assert "No value is set yet for DEPLOY_TOKEN" in done["output"]
    edited = f"# Second edit.\n{life.read('config.toml')}"
    life.write("config.toml", edited)
    assert life.attempt("undo", str(done["seq"])).returncode == 1
    assert life.read("config.toml") == edited
