"""The browser in a real Chromium, at a shop on the owner's own network."""

import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from samestream.home.config import Config
from samestream.work.browser import open_tabs, programs
from samestream.work.browser.profile import Profile
from support import shop as shops
from support.actions import act, ask, waiting
from support.browser import NAMES
from support.browsing import Browsing
from support.life import is_gone, wait_for
from support.standin import Answer


@pytest.fixture
def shop():
    with shops.serving() as server:
        yield server


@pytest.fixture
def agent(life, model):
    return Browsing(life, model)


def end_all(processes):
    for each in processes:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    wait_until_gone(processes)


def wait_until_gone(processes):
    wait_for(lambda: all(is_gone(each.pid) for each in processes))


def sign_in(life, model, shop):
    """Sign in as the owner would. The window is a headless one here, so they follow a link and then quit Chromium."""
    program = life.path / "windowless"
    flags = "--headless --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
    program.write_text(f'#!/bin/sh\nexec {next(filter(None, map(shutil.which, NAMES)))} {flags} "$@"\n')
    program.chmod(0o700)
    life.configure(model, top=f'browser.program = "{program}"')
    life.env["DISPLAY"] = "unused"
    command = life.spawn("browser", f"{shop.url}/letter-link")
    try:
        wait_for((life.path / "device/browser.json").exists)
    finally:
        [driver] = psutil.Process(command.pid).children()
        end_all(driver.children(recursive=True))
    said, _ = command.communicate(timeout=60)
    assert command.returncode == 0
    del life.env["DISPLAY"]
    life.configure(model)
    return said


def browser_processes(life):
    return psutil.Process(life.address["pid"]).children(recursive=True)


def test_a_form_takes_two_approvals_and_only_a_submit_sends_it(agent, life, shop):
    assert "needs private=true" in agent.step(f"Open {shop.url}/contact", url=f"{shop.url}/contact")
    assert agent.asks(url=f"{shop.url}/contact", private=True)
    assert f"A yes also lets it open pages, type and click on {shop.host} in your own" in life.run("orders")
    agent.approve()
    [grant] = life.lines("grants")
    assert grant["where"] == {"host": shop.host, "private": "true"}

    filled = agent.step(fill=agent.fields(Name="Ada 艾达", Email="ada@example.org", Topic="Repair", Send_me_news=True))
    assert ": Ada 艾达" in filled
    assert "has no such option" in agent.step(fill=agent.fields(Topic="Refund"))
    assert f"only `submit` may send a change: POST {shop.host}" in agent.step(click=agent.ref("Send"))
    agent.step(fill=agent.fields(Name="Ada"), press="Enter")
    assert shop.messages == []

    assert agent.asks(fill=agent.fields(Message="It leaks.\nHelp!", Phone=True), submit=agent.ref("Send"))
    [order] = waiting(life)
    assert order["lendable"] is None
    assert order["shown"].split("\n")[:-1] == [
        f'browser host={shop.host}: SUBMIT button "Send"',
        f"on {shop.url}/contact",
        f"to {shop.url}/contact",
        '  "Name" = "Ada"',
        '  "Email" = "ada@example.org"',
        '  "Topic" = "Repair"',
        '  "Phone" = "true"',
        '  "Message" = "It leaks.\\nHelp!"',
        '  "Send me news" = "true"',
    ]
    assert "Thank you, Ada." in agent.approve()
    sent = {"name": "Ada", "email": "ada@example.org", "topic": "Repair", "by": "phone", "news": "on"}
    assert shop.messages == [sent | {"message": "It leaks.\r\nHelp!"}]
    assert len(agent.approved) == 2

    life.run("grants", "revoke", str(grant["seq"]))
    assert agent.asks(click=agent.ref("Shop"))


def test_an_order_is_placed_with_the_owners_sign_in_and_no_secret_is_seen(agent, life, model, shop):
    assert "127.0.0.1" in sign_in(life, model, shop)
    front = agent.approved_step(url=shop.url, private=True)
    assert "Logged in as ada." in front
    assert "Kettle, £30" in front  # The shelf comes by POST.
    agent.step(click=agent.ref("Add Kettle"))
    assert shop.cart == []
    assert "In the cart: Kettle" in agent.approved_step(submit=agent.ref("Add Kettle"))

    agent.step(click=agent.ref("Log in"))
    assert "samestream browser URL" in agent.step(fill=agent.fields(Password="guess"))
    checkout = agent.step(click=agent.ref("Checkout"))
    assert f'"Card" [{agent.ref("Card")}]: ••••' in checkout
    assert "never types" in agent.step(fill=agent.fields(Card="1234"))

    assert agent.asks(fill=agent.fields(Address="1 Holt Lane"), submit=agent.ref("Place order"))
    shop.prices["Kettle"] = 300
    agent.step(url=f"{shop.url}/checkout")
    agent.approve()
    assert agent.approved[-1]["state"] == "failed"
    assert shop.orders == []

    assert "number 1" in agent.approved_step(fill=agent.fields(Address="1 Holt Lane"), submit=agent.ref("Place order"))
    assert '"Card" = ••••' in agent.approved[-1]["shown"]
    assert shop.orders == [{"items": ["Kettle"], "address": "1 Holt Lane"}]
    assert life.files_holding(shops.SAVED_CARD) == []
    assert shops.SAVED_CARD not in json.dumps(model.requests)

    # The shop has renewed the session at each page, and a new Chromium has the last one.
    [session] = shop.sessions
    assert life.files_holding(session) == ["browser.json"]
    life.run("stop")
    assert "Logged in as ada." in agent.step(url=shop.url, private=True)

    stranger = Browsing(life, model, trust="session")
    assert "Logged in" not in stranger.step(url=shop.url, private=True)
    assert "Kettle" in stranger.page
    assert "No page is open" in stranger.step()
    assert "Logged in as ada." in agent.step()

    assert "is empty" in life.run("browser", "--sign-out")
    assert "Logged in" not in agent.step(url=shop.url)


def test_files_land_in_the_workspace_and_can_be_undone(agent, life, model, shop):
    life.configure(model, vision=True)
    agent.approved_step(url=shop.url, private=True)
    assert "Saved as workspace/downloads/price_list.csv" in agent.step(click=agent.ref("Price list"))
    assert "Saved as workspace/downloads/price_list-2.csv" in agent.step(click=agent.ref("Price list"))
    life.run("undo", str(life.lines("receipts")[0]["seq"]))
    assert [path.read_text() for path in (life.path / "workspace/downloads").iterdir()] == [shops.PRICE_LIST]

    path = f"workspace/screenshots/127.0.0.1_{shop.server_port}.png"
    model.script(
        Answer(calls=[act("browser", screenshot=True)]), Answer(calls=[("read", {"path": path})]), Answer("Seen.")
    )
    life.say("Look at it.")
    assert "data:image/" in json.dumps(model.requests[-1])
    assert life.json("erase", "--text", "Look at it", "--yes", "--with-files")["workspace"] == [path]
    assert not (life.path / path).exists()


def test_a_page_gives_back_no_words_that_are_erased_or_private(agent, life, model, shop):
    agent.approved_step(url=f"{shop.url}/contact", private=True)
    agent.step(fill=agent.fields(Name="wombat99"))
    life.run("erase", "--text", "wombat99", "--yes")
    assert "No page is open" in agent.step()
    assert life.files_holding("wombat99") == []

    agent.step(url=f"{shop.url}/contact", private=True)
    life.write("silt/private/health.md", "Takes quokkacin.")
    typing = act("browser", fill=agent.fields(Name="quokkacin"))
    *_, told = ask(life, model, ("read", {"path": "silt/private/health.md"}), typing)
    assert "has been put to the owner" in told  # The site's grant does not reach a private turn.
    assert "quokkacin" in agent.approve()
    assert not agent.approved[-1]["yes_lends"]
    life.run("sleep")
    assert "No page is open" in agent.step()


def test_chromium_comes_back_after_a_crash_and_ends_with_the_resident(agent, life, shop):
    agent.approved_step(url=shop.url, private=True)
    for kills_driver in (False, True):
        [driver] = psutil.Process(life.address["pid"]).children()
        end_all([driver] if kills_driver else driver.children(recursive=True))
        assert "Kettle" in agent.step(url=shop.url, private=True)

    for end in (life.kill, lambda: life.run("stop")):
        agent.step(url=shop.url, private=True)
        started = browser_processes(life)
        assert started
        end()
        wait_until_gone(started)

    # Playwright may log the death of its driver.
    assert all("driver" in line or "never retrieved" in line for line in life.read("run/resident.log").splitlines())
    life.write("run/resident.log", "")


def test_a_step_that_is_stopped_while_the_browser_starts_leaves_no_process(agent, life, shop, meanwhile):
    assert agent.asks(url=shop.url, private=True)
    seq = str(waiting(life)[0]["seq"])
    resident = psutil.Process(life.address["pid"])
    approving = meanwhile(life.attempt, "orders", "approve", seq)
    [driver] = wait_for(lambda: [each for each in resident.children() if "run-driver" in each.cmdline()])
    driver.suspend()
    life.attempt("orders", "cancel", seq)
    driver.resume()
    approving.result()
    wait_until_gone([driver])


def test_chromium_ends_once_its_last_tab_has_lain_idle(life, monkeypatch):
    monkeypatch.setattr(open_tabs, "IDLE_SECONDS", 0)

    async def leave_a_tab():
        tabs = open_tabs.OpenTabs()
        others = set(psutil.Process().children(recursive=True))
        async with tabs.step_of("owner"):
            await tabs.open("owner", programs.find_program(Config()), life.path / "downloads", Profile(), "")
            started = set(psutil.Process().children(recursive=True)) - others
        assert started
        await asyncio.to_thread(wait_until_gone, started)
        await tabs.close()

    with ThreadPoolExecutor() as pool:  # The tests of the pages may have left an event loop in this thread.
        pool.submit(asyncio.run, leave_a_tab()).result()


def test_doctor_and_the_command_say_what_is_missing(life, model):
    assert "The browser is /" in life.attempt("doctor").stdout
    life.configure(model, top='browser.program = "no-such-chromium"')
    assert "There is no program no-such-chromium" in life.attempt("doctor").stdout
    assert "There is no program" in life.fails("browser")
    assert "http or https" in life.fails("browser", "file:///notes.txt")
    life.write("device/browser.json", "{")
    assert "--sign-out" in life.fails("browser", "--sites")
