"""The page for nodes, backups and moves, and every page on a node that does not write."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support.browser import NARROW
from support.environment import PASSPHRASE
from support.life import wait_for
from support.machines import join, settings
from support.tcp_relay import Relay, certificate, free_port

pytestmark = [pytest.mark.xdist_group("web_nodes"), pytest.mark.sqlite_only]

PHONE = {"viewport": NARROW, "color_scheme": "dark", "locale": "zh-CN"}
PAGES = {"bench": ".line", "work": ".empty", "memory": ".tree a", "trust": ".permissions", "usage": ".tiles"}


def test_a_backup_is_made_and_read_and_after_a_new_key_refused(tab, life, model, new_home, tmp_path):
    tab.may_be_refused()
    tab.get_by_role("navigation").get_by_role("link", name="Nodes").click()
    tab.shows("holds the lease")
    tab.shows("No backups are scheduled")
    tab.shows("samestream move")
    life.configure(model, top=f'[backup]\nfolder = "{tmp_path}/<b>safe"')
    tab.reload()
    tab.shows("/<b>safe")
    tab.button("Back up now").click()
    tab.shows("Backing up")
    tab.shows("read back and sound")
    tab.lacks("Backing up")
    copy = new_home("copy")
    copy.write("config.toml", f"[server]\nport = {urlsplit(tab.address).port}")
    path = life.json("nodes")["backups"][0]["path"]
    copy.run("restore", path)
    life.run("stop")
    copy.run("start")
    tab.shows("restored copy", ".told")
    tab.shows("read only")
    copy.run("stop")
    life.run("start")
    tab.shows("holds the lease")

    for _ in range(2):  # the second leads to the order that waits
        tab.button("Replace the key…").press("Enter")
        expect(tab.locator(".order")).to_be_focused()
    assert tab.faults() == []
    tab.may_be_refused()
    tab.button("Approve once").click()
    tab.shows("samestream orders approve", "dialog")
    tab.get_by_label("Backup passphrase").fill("a guess")
    tab.button("Go on").click()
    tab.shows("not the backup passphrase", "dialog")
    assert tab.faults() == []
    tab.get_by_label("Backup passphrase").fill(PASSPHRASE)
    tab.button("Go on").click()
    tab.shows("done", ".order > header")
    wait_for(lambda: life.json("nodes")["backups"][0]["path"] != path)  # A new key brings a new backup.
    tab.get_by_role("link", name="New key").click()
    tab.shows("has a new key", ".event.rotation")
    life.run("stop")
    copy.run("start")
    tab.shows("not the persona")
    tab.lacks("has a new key")


def test_an_archive_is_read_and_a_recovery_shows_its_gap_once(tab, life, new_home, tmp_path):
    tab.may_be_refused()
    tab.say("wombat99")
    tab.shows("Noted.")
    tab.visit("nodes")
    tab.button("Archive…").click()
    tab.button("Approve once").click()
    tab.shows("is archived", ".told")
    tab.shows("read only")
    expect(tab.button("Archive…")).to_have_count(0)
    for place, shown in PAGES.items():
        tab.visit(place)
        tab.locator(shown).first.wait_for()
        expect(tab.locator(".problem")).to_have_count(0)
    tab.visit("stream")
    tab.shows("wombat99")
    tab.shows("was archived", ".event.archive")
    tab.button("中文").click()
    tab.shows("人格已归档", ".told")
    tab.button("English").click()
    tab.shows("is archived", ".told")
    tab.say("Hello?")
    tab.shows("is archived", ".composer")
    expect(tab.locator("textarea")).to_have_value("Hello?")

    life.run("stop")
    shutil.copytree(life.path, tmp_path / "old")
    life.run("recover", "--yes")
    life.run("start")
    tab.shows("recovered as it was on", ".event.recovery")
    tab.lacks("DORMANT")
    assert tab.locator(".gaps").count() == 0  # waking loses nothing
    backup = str(tmp_path / "life.age")
    life.run("backup", backup)
    life.run("stop")
    copy = new_home("copy")
    copy.run("restore", backup)
    copy.run("recover", "--yes")
    copy.run("stop")
    shutil.copy(life.path / "run" / "port", copy.path / "run")
    copy.run("start")
    tab.shows("may be lost", ".gaps")
    tab.reload()
    tab.shows("may be lost", ".gaps")
    tab.button("Close").click()
    expect(tab.locator(".gaps")).to_have_count(0)
    tab.reload()
    tab.shows("wombat99")
    assert tab.locator(".gaps").count() == 0
    copy.run("stop")
    life.roll_back_to(tmp_path / "old")
    life.run("start")
    tab.shows("has been replaced")
    tab.lacks("wombat99")


def test_a_phone_reads_a_node_that_is_frozen_and_then_left(new_tab, life, model, new_home, tmp_path):
    new = new_home("new")
    new.write("config.toml", '[server]\nname = "attic"')
    port = free_port()
    with Relay(port, certificate(tmp_path / "proxy.pem")) as proxy:
        life.configure(model, top=f'[server]\nport = {port}\nproxy = "https://{proxy.address}"').say("wombat99")
        tab = new_tab(ignore_https_errors=True, **PHONE).sign_in(life, "--remote")
        tab.may_be_refused()
        file = str(tmp_path / "life.age")
        life.run("move", "out", file, "--yes")
        tab.shows("因迁移而冻结", ".told")
        life.run(*new.run("move", "in", file).split()[1:])
        tab.shows("已迁往 attic", ".told")
        tab.reload()
        tab.shows("wombat99")
        tab.shows("已迁往 attic", ".event.handover")
        tab.locator(".receipt .node").click()
        tab.shows("已迁走")
        tab.shows("attic · 第 2 代")
        assert tab.faults() == []
        tab.get_by_role("link", name="因迁移而冻结").click()
        tab.shows("人格因迁移而冻结", ".event.freeze")


def test_a_standby_says_where_the_persona_is_and_the_page_keeps_trying(new_tab, new_home, new_database, model):
    url = new_database()
    second = new_home("second")
    first = new_home("first").configure(model, top=settings("first", url))
    second.write("config.toml", settings("second", url))
    join(first, second)
    second.run("nodes", "join", "--yes")
    tab = new_tab(**PHONE).sign_in(first)
    tab.may_be_refused()
    tab.visit("nodes")
    expect(tab.locator(".list .standing")).to_have_text(["持有租约", "备用"])
    address = next(each["address"] for each in first.json("nodes")["nodes"] if each["name"] == "second")
    first.run("stop")
    second.say("wombat99")
    first.run("start")
    tab.shows("租约在 second 手里", ".trouble")
    tab.reload()
    tab.shows(f"人格在 {address}", ".trouble.alone")
    tab.shows("继续重试")
    second.run("stop")
    tab.visit("stream")
    tab.shows("wombat99")
    expect(tab.locator(".trouble")).to_have_count(0)
