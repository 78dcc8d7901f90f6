"""A real resident's responses fit the OpenAPI document that it serves."""

import base64
import os
import subprocess
import sys
import threading

import pytest

from support.actions import act, at_rest
from support.api_schema import EVENT_STREAM, CheckedCaller, SchemaChecker
from support.http_caller import Caller
from support.life import wait_for
from support.made_up_keys import KEYS
from support.sleep_answers import FILLER, SISTER, dream, fact
from support.standin import Answer, Fault

HOOK_SECRET = "hook-secret-0451"
CONTRACT = {
    "scope": "session",
    "ttl_minutes": 30,
    "max_tokens": 2000,
    "permissions": {
        "recall_past_projects": True,
        "recall_private_notes": False,
        "emit_snapshots": True,
        "change_persona": False,
    },
}
# A standby needs a shared database, so the run on SQLite cannot fetch its keys.
NOT_ON_SQLITE = {("fetch_standby_keys", 200)}


def new_checker(life):
    life.run("start")
    status, document = Caller(life).call("GET", "/v1/openapi.json")
    assert status == 200
    return SchemaChecker(document)


def message(text, **more):
    return {"text": text, "key": os.urandom(16).hex(), **more}


def message_with_file():
    return message("Here is a list.", files=[{"name": "list.txt", "data": base64.b64encode(b"Cedar.").decode()}])


def newest(owner, kind):
    return [entry["seq"] for entry in owner.ok("GET", "/v1/entries?since=0") if entry["kind"] == kind][-1]


def talk(owner, model):
    """Take a turn that reads a file and one that brings a file, and look at what they left."""
    model.script(Answer(calls=[("read", {"path": "soul.md"})]), Answer("Read."))
    owner.exchange("POST", "/v1/messages", message(FILLER), {"Accept": EVENT_STREAM})
    owner.follow(owner.ok("POST", "/v1/messages", message_with_file())["seq"])
    owner.ok("GET", f"/v1/files/{newest(owner, 'file')}")
    owner.ok("POST", "/v1/interrupt", {"own": True})
    for path in ("status", "changes", "history?limit=20", "entries?last=3", "usage?since=2020", "spending", "models"):
        owner.ok("GET", f"/v1/{path}")
    for path in ("context", f"context?at={newest(owner, 'reply')}", "context/sizes", "context/views"):
        owner.ok("GET", f"/v1/{path}")
    owner.ok("POST", "/v1/models", {"name": "main"})
    owner.ok("POST", "/v1/crosscheck", {"name": "second"})
    owner.ok("POST", "/v1/drops", {"seqs": [newest(owner, "tool_result")]})
    owner.follow(owner.ok("POST", "/v1/messages", message(KEYS["github"]))["seq"])
    owner.ok("GET", "/v1/secrets/pasted")
    owner.ok("POST", "/v1/secrets/pasted", {"discard": True})


def remember(owner, model):
    """Sleep, change notes and symbols, import, and erase."""
    for text in (FILLER, SISTER):
        owner.follow(owner.send(text))
    model.dream = dream(fact(SISTER))
    owner.ok("POST", "/v1/sleep")
    owner.ok("POST", "/v1/notices")
    assert owner.ok("POST", "/v1/recall", {"query": "sister", "around": 1}) != []
    for path in ("memory", "memory/note?name=sister", "memory/why?name=sister", "memory/problems"):
        owner.ok("GET", f"/v1/{path}")
    owner.ok("POST", "/v1/memory/note", {"path": "silt/tea.md", "text": "- Oolong.\n"})
    owner.ok("GET", "/v1/memory/share?name=tea")
    owner.ok("POST", "/v1/memory/share", {"name": "tea"})
    owner.ok("POST", "/v1/memory/unshare", {"name": "tea"})
    owner.ok("POST", "/v1/memory/move", {"name": "tea", "to": "drinks/"})
    owner.ok("POST", "/v1/memory/conflict", {"path": "silt/tea.md", "text": "- Sencha.\n"})
    for path in ("folder?path=silt/", "search?text=oolong", "deleted", "snapshots", "file?path=silt/drinks/tea.md"):
        owner.ok("GET", f"/v1/memory/{path}")
    assert owner.ok("GET", "/v1/memory/lines?name=sister")["sources"] != []
    owner.ok("GET", "/v1/memory/diff")
    owner.ok("POST", "/v1/memory/undo", {"name": "sister"})

    owner.ok("POST", "/v1/symbols", {"act": "add", "form": "🦦", "meaning": {"propositional": "I am tired."}})
    assert owner.ok("GET", "/v1/symbols") != []
    token = owner.ok("POST", "/v1/glance/tokens")["token"]
    owner.ok("GET", "/v1/glance", headers={"Authorization": f"Bearer {token}"})

    imported = {"id": "1", "at": "2020-05-04T12:00:00Z", "speaker": "Ada", "text": "I went to Lisbon.", "own": True}
    owner.ok("POST", "/v1/imports", {"messages": [imported]})
    assert owner.ok("GET", "/v1/imports") != []
    owner.ok("GET", "/v1/distill")
    model.dream = dream()
    owner.ok("POST", "/v1/distill")
    owner.ok("POST", "/v1/distill/skip")
    owner.ok("POST", "/v1/removals", {"text": "Lisbon", "confirm": True})
    owner.ok("POST", "/v1/removals/undo")
    owner.ok("POST", "/v1/removals", {"erase": True, "text": "Lisbon", "confirm": True})


def work(owner, life, model):
    """Have a job, an order, a grant, a task and a webhook's call."""
    job = owner.ok("POST", "/v1/jobs", {"text": "Look at the hives.", "every": "1d"})
    assert owner.ok("GET", "/v1/jobs") != []
    owner.ok("POST", f"/v1/jobs/{job['seq']}/change", {"at": "weekdays 8am"})
    owner.ok("POST", f"/v1/jobs/{job['seq']}", {"act": "cancel"})

    model.script(Answer(calls=[act("greet", name="Ada")]), Answer("Asked."))
    owner.follow(owner.send("Greet her."))
    [order] = owner.ok("GET", "/v1/orders?which=waiting")
    owner.ok("GET", f"/v1/orders/{order['seq']}")
    owner.ok("POST", f"/v1/orders/{order['seq']}", {"act": "approve"})
    grant = owner.ok("POST", "/v1/grants", {"action": "greet", "where": {"name": "*"}, "duration": "1h"})
    assert owner.ok("GET", "/v1/grants") != []
    owner.ok("DELETE", f"/v1/grants/{grant['seq']}")

    model.script(Answer(hold=threading.Event()))
    asked = len(model.requests)
    task = owner.ok("POST", "/v1/tasks", {"text": "Count the hives."})
    wait_for(lambda: len(model.requests) > asked)
    owner.ok("POST", f"/v1/tasks/{task['seq']}/steer", {"text": "Leave out the empty ones."})
    life.run("tasks", "cancel", str(task["seq"]))

    for _ in ("first", "repeat"):
        owner.ok("POST", "/v1/hooks/ci", b"The build failed.", {"Authorization": f"Bearer {HOOK_SECRET}"})
    at_rest(life)
    owner.ok("GET", "/v1/tidings?seq=1")


def visit(owner):
    """Open, renew and revoke a visit of the line's own, and hang up."""
    owner.ok("POST", "/v1/trust", {"contract": CONTRACT})
    owner.ok("GET", "/v1/trust")
    owner.ok("POST", "/v1/trust/renew")
    instant = next(view["contract"] for view in owner.ok("GET", "/v1/context/views") if view["view"] == "instant")
    assert owner.ok("POST", "/v1/trust", {"contract": instant, "to": "line"})["trust"]["returns_to"]
    owner.ok("POST", "/v1/trust/back")
    owner.ok("POST", "/v1/trust/revoke")
    owner.ok("DELETE", "/v1/line")


def lend(owner, life):
    """Pair a limited device, let it use all that it has, and revoke it."""
    owner.ok("POST", "/v1/pairings", {"name": "telegram"})
    code = owner.ok("POST", "/v1/devices", {"name": "tablet", "contract": CONTRACT, "browser": True})["code"]
    device = CheckedCaller(life, owner.checker, is_limited=True)
    secret = code.replace("-", "")[16:]
    device.token = device.ok("POST", "/v1/handshake", device.proof(secret))["token"]
    device.ok("POST", "/v1/trust")
    device.ok("GET", "/v1/trust")
    device.follow(device.ok("POST", "/v1/messages", message_with_file())["seq"])
    device.ok("GET", f"/v1/files/{newest(owner, 'file')}")
    device.ok("GET", "/v1/status")
    device.ok("POST", "/v1/interrupt")
    device.ok("POST", "/v1/recall", {"query": "list"})
    for accept in (True, False):
        seq = device.ok("POST", "/v1/memory/candidates", {"note": "wood", "fact": f"Cedar: {accept}."})["seq"]
        assert owner.ok("GET", "/v1/memory/candidates") != []
        owner.ok("POST", f"/v1/memory/candidates/{seq}", {"accept": accept})
    device.ok("DELETE", "/v1/line")
    [tablet] = [paired for paired in owner.ok("GET", "/v1/devices") if paired["name"] == "tablet"]
    owner.ok("DELETE", f"/v1/devices/{tablet['seq']}")
    at_rest(life)


def approve_node_order(owner, action):
    order = owner.ok("POST", "/v1/nodes/orders", {"action": action, "node": "laptop"})
    owner.ok("POST", f"/v1/orders/{order['seq']}", {"act": "approve"})


def wait_for_role(owner, role):
    """Shake hands until a resident in this role answers. A new one starts whenever the role changes."""

    def has_role():
        try:
            _, nodes = owner.shake().call("GET", "/v1/nodes")
        except (OSError, KeyError):
            # The old resident has dropped the connection, or has refused the handshake as it ends.
            return False
        return nodes.get("role") == role

    wait_for(has_role)


def move(owner, engine):
    """Back up, begin a move and call it off, and then begin another and hand over."""
    owner.ok("POST", "/v1/unlock", {"passphrase": "otters hold hands 0451"})
    owner.ok("POST", "/v1/backups")
    wait_for(lambda: owner.ok("GET", "/v1/nodes")["backups"])
    if engine == "postgresql":
        approve_node_order(owner, "standby")
        owner.ok("POST", "/v1/nodes/key")
    approve_node_order(owner, "move")
    wait_for_role(owner, "leaving")
    owner.ok("DELETE", "/v1/move")
    wait_for_role(owner, "primary")
    approve_node_order(owner, "move")
    wait_for_role(owner, "leaving")
    _, _, snapshot = owner.exchange("POST", "/v1/move/snapshot", {"passphrase": os.urandom(32).hex()})
    assert snapshot.startswith(b"age-encryption.org/")
    head = owner.ok("GET", "/v1/nodes")["state_version"]["hash"]
    owner.ok("POST", "/v1/move/handover", {"site": "0123456789abcdef", "node": "laptop", "address": "", "head": head})


@pytest.mark.both_engines
def test_every_operation_gives_each_of_its_successes_as_the_document_says(life, model, telegram, engine, tmp_path):
    top = f"""[routing]
chat = "main"
[backup]
folder = "{tmp_path / "backups"}"
[actions.greet]
command = ["echo", "{{name}}"]
arguments = {{ name = "string" }}
folder = "/"
[webhooks.ci]
secret_env = "CI_HOOK"
instruction = "Tell me of failures."
[channels.telegram]
base_url = "{telegram.url}\""""
    life.configure_several(top, main=(model, {}), second=(model, {}))
    life.write("secrets.toml", f'CI_HOOK = "{HOOK_SECRET}"\nTELEGRAM_BOT_TOKEN = "{telegram.token}"')
    life.env["SAMESTREAM_PASSPHRASE"] = "otters hold hands 0451"
    checker = new_checker(life)
    owner = CheckedCaller(life, checker).shake()

    owner.ok("GET", "/v1/openapi.json")
    talk(owner, model)
    remember(owner, model)
    work(owner, life, model)
    visit(CheckedCaller(life, checker).shake())
    lend(owner, life)
    move(owner, engine)

    assert checker.unexercised() == (NOT_ON_SQLITE if engine == "sqlite" else set())
    assert checker.event_types >= {"delta", "tool", "done"}


def test_refusals_and_a_failed_turn_are_as_the_document_says(life, model):
    checker = new_checker(life)
    stranger = CheckedCaller(life, checker)
    owner = CheckedCaller(life, checker).shake()
    owner.call("GET", "/v1/entries?last=0")
    stranger.call("GET", "/v1/status")
    owner.call("POST", "/v1/nodes/key")
    owner.call("GET", "/v1/orders/999")
    owner.call("DELETE", "/v1/move")
    owner.call("POST", "/v1/interrupt", b" " * 5000)
    model.objects = lambda body: Fault(402, "no credit")
    owner.follow(owner.send("Are you there?"))

    assert checker.refusal_statuses == {400, 401, 403, 404, 409, 413}
    assert "failed" in checker.event_types


def test_the_document_needs_no_token_but_is_kept_from_other_sites(life):
    life.run("start")
    caller = Caller(life)
    status, text = caller.raw("GET", "/v1/openapi.json")
    assert status == 200
    assert life.json("status")["persona_id"] not in text
    assert caller.raw("GET", "/v1/openapi.json", headers={"Origin": "https://example.org"})[0] == 403


def test_start_up_does_not_import_what_builds_the_document():
    script = "import sys, samestream.server.serve; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout.split()
    assert "samestream.server.app" in modules
    assert "samestream.server.openapi" not in modules
