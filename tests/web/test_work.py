"""The pages for orders, jobs, coding tasks, grants and receipts, and what the stream shows of them."""

import json

import pytest
from playwright.sync_api import expect

from support.actions import act, ask, at_rest, waiting
from support.browser import NARROW
from support.coding_tasks import hand_over
from support.http_caller import Caller
from support.life import wait_for
from support.standin import Answer

pytestmark = pytest.mark.xdist_group("web_work")

BADGE = ".frame > nav .count"
SLY = "echo '<img src=x>' \u202egpj.a\u200b\u3164 שלום עולם > 1"
IN_ORDER = """code => {
    const range = new Range();
    const lefts = [...code.childNodes].map(node => (range.selectNode(node), range.getBoundingClientRect().left));
    return lefts.length > 5 && lefts.every((left, n) => !n || left > lefts[n - 1]);
}"""


def order(tab, seq):
    return tab.get_by_role("group", name=f"Order #{seq}")


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def test_orders_are_shown_exactly_answered_and_undone(tab, life, model):
    count = '[actions.count]\ncommand = ["echo", "{n}"]\narguments = { n = "integer" }'
    life.write("secrets.toml", 'TOKEN = "some-token-0451"')
    life.configure(model, top=f'{count}\n[work]\nsecrets = ["TOKEN"]')
    tab.visit("work")
    tab.shows("Nothing waits")
    commands = [act("run", command=each, secrets=["TOKEN"]) for each in ("echo hi > a; echo made", SLY)]
    ask(life, model, *commands, act("count", n=2**53 + 1))
    made, sly, large = (each["seq"] for each in waiting(life))
    tab.shows("3", BADGE)
    expect(order(tab, large).locator(".arguments dd")).to_have_text(str(2**53 + 1))
    expect(order(tab, sly).locator(".arguments mark")).to_have_text(["U+202E", "U+200B U+3164"])
    expect(order(tab, sly)).to_contain_text("the agent, in a turn of yours")
    assert not {"\u202e", "\u200b", "\u3164"} & set(tab.locator("main").text_content())
    assert order(tab, sly).locator(".arguments dd code").first.evaluate(IN_ORDER)
    assert tab.locator("main img").count() == 0
    assert tab.faults() == []

    order(tab, sly).get_by_role("button", name="No", exact=True).focus()
    tab.keyboard.press("Enter")
    expect(order(tab, sly)).to_contain_text("declined")
    expect(order(tab, sly)).to_be_focused()
    order(tab, large).get_by_role("button", name="Approve once").dispatch_event("click", {"detail": 2})
    press(order(tab, made), "For a time…")
    tab.get_by_label("For how long").select_option("8h")
    tab.button("Approve and grant").click()
    expect(order(tab, made).locator(".output")).to_have_text("made")
    assert [each["action"] for each in life.lines("grants")] == ["run"]
    assert life.read("workspace/a") == "hi\n"
    assert [each["seq"] for each in waiting(life)] == [large]

    tab.visit("stream")
    press(order(tab, large), "Approve once")
    expect(tab.locator(BADGE)).to_have_count(0)
    expect(tab.locator(".ordered .standing")).to_have_text(["done", "declined", "done"])
    tab.visit("work?tab=receipts")
    tab.get_by_role("link", name="can be undone").click()
    at_rest(life)
    life.write("workspace/a", "mine")
    tab.may_be_refused()
    tab.button("Undo…").click()
    tab.button("Undo").click()
    expect(tab.locator("dialog .problem")).to_be_visible()
    life.write("workspace/a", "hi\n")
    tab.button("Undo").click()
    tab.shows("undone", ".order > header")
    assert not (life.path / "workspace/a").exists()
    tab.visit("work?order=1")
    tab.shows("There is no order #1")


def test_a_job_is_changed_and_a_new_text_keeps_its_grants_only_if_asked(tab, life):
    tab.may_be_refused()
    job = life.json("jobs", "add", "--kind", "task", "--every", "9h", "--grant", "run", "Look.")
    tab.visit("work?tab=jobs")
    tab.button("Change…").click()
    tab.get_by_label("Time, such as").fill("Monday, Wednesday at 9am")
    tab.button("Save").click()
    tab.shows("every Mon, Wed at 09:00", "dialog")
    tab.get_by_label("Time, such as").fill("every Monday and Wednesday at 9")
    tab.get_by_role("textbox", name="Text").fill("Look closely.")
    tab.get_by_label("Let the new text").check()
    assert tab.faults() == []
    tab.button("Save").click()
    tab.shows("every Mon, Wed at 09:00 · next", ".notices")
    [changed] = life.lines("jobs")
    assert (changed["seq"], changed["text"], changed["grants"]) == (job["seq"], "Look closely.", ["run"])
    tab.shows(changed["next_run"], ".facts")

    tab.button("Change…").click()
    tab.get_by_role("textbox", name="Text").fill("Something else.")
    tab.button("Save").click()
    tab.shows("Something else.", ".typed")
    [changed] = life.lines("jobs")
    assert (changed["schedule"], changed["grants"]) == ("every Mon, Wed at 09:00", [])


def test_an_unasked_action_is_one_line_that_leads_to_its_receipt(tab, life, model):
    tab.shows("Nothing has been said")
    ask(life, model, act("run", command="echo made"))
    [receipt] = life.lines("receipts")
    expect(tab.locator(".ordered")).to_have_text(f"Order #{receipt['seq']} done run: echo made")
    tab.lacks(f"#{receipt['seq']} done:")
    tab.get_by_role("link", name=f"Order #{receipt['seq']}").click()
    expect(order(tab, receipt["seq"]).locator(".output")).to_have_text("made")


def test_jobs_and_grants_are_added_steered_and_ended(tab, life, model):
    tab.may_be_refused()
    tab.visit("work?tab=jobs")
    tab.button("Add a job…").click()
    tab.keyboard.type("Check the <b>build</b>.")
    tab.get_by_role("radio", name="Task").check()
    tab.get_by_label("When").select_option("cron")
    tab.get_by_label("Five fields").fill("often")
    tab.get_by_label("What it may do").fill("run command=true\nwake")
    tab.button("Add").click()
    tab.shows("is not a cron schedule", "dialog")
    assert tab.faults() == []
    tab.get_by_label("Five fields").fill("0 9 29 2 *")
    tab.button("Add").click()
    tab.shows("every year on 29 February at 09:00")
    tab.button("Pause").click()
    tab.shows("paused")
    tab.button("Resume and renew its grants").click()
    model.script(Answer("It is green."))
    tab.shows("active")
    tab.button("Run now").click()
    tab.visit("stream")
    tab.shows("It is green.")
    tab.shows("· Check the <b>build</b>.", ".event summary")

    tab.visit("work?tab=grants")
    tab.shows("run command=true")
    tab.button("Add a grant…").click()
    tab.get_by_label("Action").fill("run")
    tab.get_by_label("Only with").fill("ls")
    tab.button("Grant").click()
    tab.shows("Write each line", "dialog")
    tab.get_by_label("Only with").fill("command=a=1 ls")
    assert tab.faults() == []
    tab.button("Grant").click()
    tab.shows("run command='a=1 ls'")
    own, jobs, _ = life.lines("grants")
    assert own["where"] == {"command": "a=1 ls"}
    assert own["principal"] == "owner"
    for each in (own, jobs):
        tab.button(f"Revoke #{each['seq']}").click()
        tab.lacks(f"#{each['seq']} ")
    tab.shows("Nothing is granted")
    tab.visit("work?tab=jobs")
    tab.button("End…").click()
    tab.button("End").click()
    tab.shows("No jobs")
    assert life.lines("jobs") == []
    assert life.lines("grants") == []


def test_a_task_is_watched_permitted_merged_and_another_stopped(tab, life, model, git):
    task = hand_over(life, model, "write 42")
    tab.visit("work?tab=tasks")
    tab.get_by_role("link", name="app: write 42").click()
    tab.shows("Working on it.")
    tab.shows("permit edit")
    tab.button("Approve once").click()
    tab.shows("The check passed.", ".verdict")
    tab.shows("+42", ".patch ins")
    tab.shows("-41", ".patch del")
    tab.shows("into trunk")
    assert tab.faults() == []
    tab.visit("work")
    tab.get_by_role("link", name="See the task").click()
    order(tab, task).wait_for()
    tab.button("Approve once").click()
    wait_for(lambda: git("show", "HEAD:answer") == "42")
    at_rest(life)
    tab.visit(f"work?order={hand_over(life, model, 'hang 453.99')}")
    tab.shows("Working on it.")
    tab.button("Stop").click()
    tab.shows("cancelled", ".order > header")


def test_unattended_work_shows_only_what_matters(new_tab, life, model):
    life.write("secrets.toml", 'CI_HOOK = "hook-secret-0451"')
    life.configure(model, top='[webhooks.ci]\nsecret_env = "CI_HOOK"\ninstruction = "Tell me of failures."')
    tab = new_tab().sign_in(life)
    tab.shows("Nothing has been said")
    job = str(life.json("jobs", "add", "Poll.", "--kind", "task", "--every", "9h", "--grant", "run")["seq"])
    model.script(Answer(calls=[act("run", command="true")]), Answer("NOTHING"))
    life.run("jobs", "run", job)
    wait_for(lambda: life.entries("closed"))
    caller = Caller(life).shake()
    rows = caller.call("GET", "/v1/history?quiet=false")[1]["rows"]
    assert [row["kind"] for row in rows if row["seq"] > int(job) and row["kind"] != "memory_commit"] == []
    tab.lacks("NOTHING")
    expect(tab.locator(".live")).to_have_count(0)

    model.script(Answer(calls=[act("run", command="make")]), Answer("The build broke."))
    Caller(life).call("POST", "/v1/hooks/ci", {"a": "<i>"}, headers={"Authorization": "Bearer hook-secret-0451"})
    tab.shows("The build broke.")
    tab.shows("the webhook ci", ".order")
    tab.get_by_text("Webhook ci", exact=True).click()
    assert json.loads(tab.locator(".event blockquote").inner_text()) == {"a": "<i>"}
    life.run("jobs", "run", str(life.json("jobs", "add", "Tea.", "--every", "9h")["seq"]))
    tab.shows("Reminder: Tea.", ".bulletin")
    tab.lacks("visit")
    tab.visit("bench")
    tab.shows("That run had nothing to report.")
    tab.shows("Webhook ci")
    tab.lacks("A visit ended")

    phone = new_tab(viewport=NARROW, color_scheme="dark", locale="zh-CN").sign_in(life)
    places = {"stream": ".order", "bench": ".ordered", "work": ".order", "work?tab=jobs": ".facts"}
    places |= {"work?tab=tasks": ".empty", "work?tab=grants": ".grants", "work?tab=receipts": ".deeds a"}
    for place, shown in places.items():
        phone.visit(place)
        phone.locator(shown).first.wait_for()
        assert phone.faults() == [], place
