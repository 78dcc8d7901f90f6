"""What could give the persona's key away needs the home's own terminal, or the backup passphrase."""

import pytest

from support import telegram_chats
from support.actions import act, act_that_asks, ask, waiting
from support.environment import PASSPHRASE
from support.http_caller import Caller
from support.life import dumped
from support.machines import browser_invited_by, join, outward

pytestmark = pytest.mark.sqlite_only

APPROVE = {"act": "approve"}
CODING = {"action": "code", "where": {"agent": "helper", "repo": "site"}, "duration": "1h"}


def refusal(caller, path, body):
    status, answer = caller.call("POST", path, body)
    return status, answer.get("code")


def test_a_browser_needs_the_passphrase_for_each_way_to_the_key_and_for_nothing_else(life, model):
    ask(life, model, act("configure", changes={"language": "en"}), act_that_asks("true"))
    configure, command = (order["seq"] for order in waiting(life))
    browser = browser_invited_by(life, Caller(life).shake())
    guest = browser_invited_by(life, browser)
    _, move = browser.call("POST", "/v1/nodes/orders", {"action": "move", "node": "mine"})
    job = {"kind": "task", "text": "Tidy.", "every": "1d", "grants": ["code agent=helper repo=site"]}
    ways = [
        (f"/v1/orders/{move['seq']}", APPROVE),
        (f"/v1/orders/{configure}", APPROVE),
        ("/v1/grants", CODING),
        ("/v1/jobs", job),
    ]
    for path, body in ways:
        assert refusal(browser, path, body) == (403, "request.needs_passphrase"), path
    assert refusal(browser, "/v1/move/snapshot", {"passphrase": "a" * 64}) == (403, "request.unapproved")
    assert refusal(browser, "/v1/nodes/key", {}) == (403, "request.unapproved")
    assert refusal(browser, f"/v1/orders/{move['seq']}", {"act": "deny"}) == (200, None)
    if not waiting(life)[-1]["shown"].startswith("NO SANDBOX"):
        assert refusal(browser, f"/v1/orders/{command}", APPROVE) == (200, None)

    assert refusal(browser, "/v1/unlock", {"passphrase": PASSPHRASE}) == (200, None)
    assert browser.call("POST", f"/v1/orders/{configure}", APPROVE)[1]["state"] == "done"
    assert refusal(guest, f"/v1/orders/{configure}", {"act": "undo"}) == (403, "request.needs_passphrase")

    for _ in range(5):
        assert refusal(guest, "/v1/unlock", {"passphrase": "wombat99"}) == (403, "request.wrong_passphrase")
    another = browser_invited_by(life, guest)
    assert refusal(another, "/v1/unlock", {"passphrase": PASSPHRASE}) == (429, "request.many_passphrases")
    assert life.files_holding("wombat99") + life.files_holding(PASSPHRASE) == []


def test_a_paired_machine_takes_the_persona_only_once_the_homes_terminal_has_approved(home, new_home, model):
    server = outward(home, model)
    server.env["SAMESTREAM_PASSPHRASE"] = ""
    laptop = new_home("laptop")
    join(server, laptop)

    told = laptop.fails("move", "--yes")
    [order] = waiting(server)
    assert f"`samestream orders approve {order['seq']}` on the machine where the persona lives" in told
    assert "persona lives" in laptop.fails("orders", "approve", str(order["seq"]))
    assert not (laptop.path / "keys/persona.key").exists()

    server.attempt("orders", "approve", str(order["seq"]))
    laptop.run("move")
    assert laptop.say("Hello.").receipt.state_version.generation == 2

    # What is written on the old machine from now on is in no snapshot, so a release must not delete it.
    server.write("silt/late.md", "Late.\n")
    assert "set-aside" in server.attempt("move", "release", "--yes").stderr
    assert [path.read_text() for path in server.path.glob("set-aside/**/*.md")] == ["Late.\n"]


def test_a_chat_app_cannot_approve_it_although_its_commands_run_in_the_home(life, model, telegram):
    telegram_chats.connect(life, model, telegram)
    ask(life, model, act("configure", changes={"language": "en"}))
    [order] = waiting(life)
    assert "on the machine where the persona lives" in telegram_chats.ask(telegram, f"/orders approve {order['seq']}")
    assert waiting(life) == [order]

    telegram_chats.ask(telegram, "/trust set keys/persona.key")
    assert life.read("keys/persona.key").strip() not in dumped(telegram.texts())


def test_a_browser_cannot_renew_a_jobs_coding_grant_by_resuming_it(life, git):
    job = ["jobs", "add", "Tidy.", "--kind", "task", "--every", "1d"]
    coding = life.json(*job, "--grant", "code agent=coder repo=app")["seq"]
    fetching = life.json(*job, "--grant", "fetch host=example.org")["seq"]
    browser = browser_invited_by(life, Caller(life).shake())
    assert refusal(browser, f"/v1/jobs/{coding}", {"act": "pause"}) == (200, None)
    assert refusal(browser, f"/v1/jobs/{coding}", {"act": "resume"}) == (403, "request.needs_passphrase")
    assert refusal(browser, f"/v1/jobs/{fetching}", {"act": "resume"}) == (200, None)
    assert life.json("jobs", "resume", str(coding))["state"] == "active"
