"""Signing a browser in, and what it does when the line is lost or false."""

import shutil
import threading

import pytest
from playwright.sync_api import expect

from support.http_caller import Caller
from support.life import Life
from support.standin import Answer
from support.tcp_relay import Relay, certificate, free_port

pytestmark = pytest.mark.xdist_group("web_line")


def test_a_link_signs_one_browser_in_and_leaves_no_secret(tab, new_tab, life):
    code = tab.link.partition("#")[2]
    status = life.json("status")
    for fact in (status["persona_id"][:8], status["node"], "idle", "stand-in", "continuity"):
        tab.shows(fact, ".receipt")
    assert code not in tab.url
    assert not any(code in url.partition("#")[0] for url in tab.called)
    assert life.files_holding(code.replace("-", "")[16:]) == []
    assert tab.context.cookies() == []
    tab.reload()
    tab.say("Hello.")
    tab.shows("7d left", ".receipt")
    other = new_tab()
    other.may_be_refused()
    other.address = tab.address
    other.goto(tab.address)
    other.shows("not signed in")
    other.goto(tab.link)
    other.shows("has been used")
    other.lacks("Hello.")
    tab.sign_in(life)
    assert [device["name"] for device in life.lines("devices")] == ["local", "browser"]


def test_a_browser_signs_itself_out_and_the_homes_own_device_cannot(tab, life):
    own, browser = (device["seq"] for device in life.lines("devices"))
    assert "cannot be revoked from here" in life.fails("devices", "revoke", str(own))
    tab.may_be_refused()
    tab.visit("trust")
    tab.button(f"Sign out Browser #{browser}").click()
    tab.button("Sign out").click()
    tab.shows("revoked this device")
    assert [device["revoked"] for device in life.lines("devices")] == [False, True]
    assert life.entries()[-1]["kind"] == "seal"


def test_a_revoked_browser_shows_nothing_more_and_can_be_paired_anew(tab, life):
    life.say("wombat99")
    tab.shows("wombat99")
    tab.may_be_refused()
    life.run("devices", "revoke", str(life.lines("devices")[-1]["seq"]))
    tab.shows("revoked this device")
    tab.lacks("wombat99")
    tab.reload()
    tab.shows("revoked this device")
    tab.sign_in(life)
    tab.shows("wombat99")
    assert [device["revoked"] for device in life.lines("devices")] == [False, True, False]


def test_a_draft_and_a_turn_outlive_a_crash(tab, life, model):
    model.script(Answer("So far", hold=threading.Event()), Answer("All of it."))
    tab.say("One.")
    tab.shows("So far")
    tab.may_be_refused()
    field = tab.locator("textarea")
    field.fill("半句话")
    life.kill()
    tab.shows("does not answer")
    tab.shows("Not connected", ".receipt")
    life.run("start")
    tab.shows("All of it.")
    tab.lacks("does not answer")
    tab.lacks("So far")
    tab.reload()
    expect(field).to_have_value("半句话")
    tab.route("**/v1/messages", lambda route: (route.fetch(), route.abort()), times=1)  # stored, and the answer lost
    field.press("Enter")
    tab.shows("Noted.")
    expect(field).to_have_value("半句话")
    tab.button("Send").click()
    expect(field).to_have_value("")
    assert life.texts("message") == ["One.", "半句话"]


@pytest.mark.sqlite_only
def test_another_persona_and_an_older_ledger_are_each_refused(new_tab, life, model, tmp_path):
    life.configure(model, top=f"[server]\nport = {free_port()}")
    tab = new_tab()
    tab.sign_in(life)
    tab.may_be_refused()
    life.run("stop")
    shutil.copytree(life.path, tmp_path / "old")
    other = Life(tmp_path / "other")
    other.write("config.toml", life.read("config.toml"))
    try:
        other.run("start")
        tab.shows("not the persona")
        assert other.sql("SELECT count(*) FROM entries WHERE kind = 'device'") == [(1,)]
    finally:
        other.run("stop")
    life.say("wombat99")
    tab.shows("wombat99")
    tab.shows("left", ".receipt")
    life.run("stop")
    life.roll_back_to(tmp_path / "old")
    life.run("start")
    tab.shows("gone back")
    tab.lacks("wombat99")


def test_a_receipt_that_was_altered_is_not_shown(tab):
    def altered(route):
        answer = route.fetch(url=route.request.url.partition("?")[0]).json()
        route.fulfill(json=answer | {"receipt": answer["receipt"] | {"model": "forged"}})

    tab.route("**/v1/changes*", altered)
    tab.reload()
    tab.shows("not signed by the persona")
    tab.lacks("forged", "body")
    tab.unroute_all(behavior="ignoreErrors")


def test_a_phone_comes_through_the_proxy(new_tab, life, model, tmp_path):
    assert "needs a proxy" in life.fails("web", "--remote")
    port = free_port()
    with Relay(port, certificate(tmp_path / "proxy.pem")) as proxy:
        life.run("stop")
        life.configure(model, top=f'[server]\nport = {port}\nproxy = "https://{proxy.address}"')
        tab = new_tab(ignore_https_errors=True)
        tab.sign_in(life, "--remote")
        tab.say("From afar.")
        tab.shows("Noted.")
        tab.may_be_refused()
        assert tab.link.startswith(f"https://{proxy.address}/#")


def test_the_pages_are_static_and_no_other_site_can_call(life):
    life.run("start")
    caller = Caller(life).shake()
    own = life.address["url"]
    assert caller.call("GET", "/v1/history", headers={"Origin": own})[0] == 200
    for foreign in ({"Origin": "http://localhost"}, {"Origin": "null"}, {"Host": "rebound.invalid"}):
        assert [caller.call("GET", path, headers=foreign)[1]["code"] for path in ("/", "/v1/history")] == [
            "request.foreign"
        ] * 2
    for path, status in {"/": 200, "/../words/en.toml": 404, "/%2e%2e/__init__.py": 404, "/a%00b": 404}.items():
        http = caller.dial()
        http.request("GET", path)
        answer = http.getresponse()
        assert answer.status == status
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        http.close()
    for route in ("history", "context/sizes", "context/views", "spending", "changes", "files/1"):
        assert Caller(life).call("GET", f"/v1/{route}")[0] == 401


def test_a_caller_waits_for_a_change(life, meanwhile):
    life.run("start")
    caller = Caller(life).shake()
    first = caller.call("GET", "/v1/changes")[1]
    waiting = meanwhile(caller.call, "GET", f"/v1/changes?mark={first['mark']}")
    life.say("Hello.")
    assert waiting.result(60)[1]["receipt"]["state_version"]["seq"] > first["receipt"]["state_version"]["seq"]
