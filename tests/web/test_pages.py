"""The pages for the bench, memory, trust and usage."""

import json

import pytest
from playwright.sync_api import expect

from support import example_life
from support.browser import NARROW
from support.http_caller import Caller
from support.life import KEY, dumped, wait_for
from support.made_up_keys import KEYS
from support.sleep_answers import FILLER, dream, fact, sleep_on, write
from support.standin import Answer
from support.standin.telegram import Telegram

pytestmark = pytest.mark.xdist_group("web_pages")


@pytest.fixture
def told(home, model, tmp_path, browser):
    """Gives what lives the story."""
    with Telegram() as telegram:
        example_life.configure(home, model, telegram)
        yield lambda: example_life.live(home, model, telegram, tmp_path)
        for context in browser.contexts:
            context.close()
        home.run("stop")


def let_a_change_wait(life, model):
    life.write("silt/paint.md", "Linseed oil.\n")
    model.dream = dream(("read", {"path": "silt/paint.md"}), write("silt/paint.md", "Tung oil.", old="Linseed oil."))
    life.run("sleep")


def pair_with(tab, text):
    return tab.locator(".pair", has=tab.locator(".line", has_text=text))


def test_every_page_is_accessible_empty_and_full(new_tab, home, model, told):
    tabs = new_tab().sign_in(home), new_tab(viewport=NARROW, color_scheme="dark", locale="zh-CN").sign_in(home)

    def check(places, tabs=tabs):
        for tab in tabs:
            for place, shown in places.items():
                tab.visit(place)
                tab.locator(shown).first.wait_for()
                assert tab.faults() == [], place

    check({"stream": ".empty", "bench": ".hint", "memory?review=1": ".empty"}, tabs[:1])
    check({"trust": ".permissions", "usage": ".empty", "symbols": ".empty"}, tabs[1:])
    told()
    let_a_change_wait(home, model)
    reply = home.entries("reply")[-2]["seq"]
    check({"stream": ".picture img", "bench": ".asleep .passage", f"bench?at={reply}&tab=changes": ".added"})
    check({"memory": ".tree summary", "memory?review=1": ".diff", "memory?path=silt/people/sister.md": ".versions"})
    home.run("symbols", "add", "🦦", "tired, go slowly")
    check({"symbols": ".symbols", f"symbols?id={home.json('symbols', 'show', '🦦')['symbol_id']}": ".versions"})
    check({"usage": "table", "bench?tab=raw": ".code", "trust": ".list li"})
    for tab in tabs:
        tab.locator(".card .primary").first.click()
        tab.locator(".numbers").wait_for()
        assert tab.faults() == []
        tab.keyboard.press("Escape")
        expect(tab.locator(".card .primary").first).to_be_focused()


def test_the_history_stands_beside_what_the_model_has(new_tab, home, model, told):
    told()
    tab = new_tab().sign_in(home)
    tab.shows("Telegram · group")
    tab.visit("bench")
    # The message comes first, and then the step of the sleep that quotes it.
    said = pair_with(tab, example_life.BEES).first
    quoted = pair_with(tab, example_life.BEES).last
    expect(said.locator(".passage")).to_contain_text(example_life.SUMMARY)
    expect(said.locator(".standing")).to_have_text(["asleep"] * 4)
    expect(quoted.locator(".standing")).to_have_text(["aside"] * 4)
    expect(pair_with(tab, "timber yard").locator(".passage")).to_contain_text("timber yard")
    expect(said.locator(".why")).to_contain_text("Settled in a sleep.")
    tab.shows("a sleep", ".sizes")

    tab.get_by_role("link", name=f"request #{home.entries('reply')[1]['seq']}").click()
    expect(pair_with(tab, example_life.BEES).locator(".standing")).to_have_text(["seen"])
    tab.shows(f"cached ({700})", ".overview")
    tab.get_by_role("link", name="Changes").click()
    expect(tab.locator(".added")).to_have_count(2)
    tab.get_by_role("link", name="Exact request").click()
    assert json.loads(tab.locator("pre").inner_text()) == model.requests[1]

    size = len(home.entries())
    for view in ("A new group", "A new instant contract", f"telegram {example_life.GROUP}"):
        tab.visit("bench")
        tab.get_by_label("View as").select_option(label=view)
        tab.shows("would have")
        expect(pair_with(tab, "timber yard")).to_contain_text("withheld")
        expect(pair_with(tab, "soul.md").locator(".standing")).to_have_text(["seen"])
        expect(pair_with(tab, "user.md").locator(".standing").first).to_have_text("withheld")
        expect(tab.locator(".passage")).to_have_count(2 if "telegram" in view else 0)
    assert len(home.entries()) == size
    tab.visit("usage")
    expect(tab.locator(".tiles strong").first).to_have_text(str(len(model.requests)))
    tab.shows("of 2,000")
    tab.shows("stand-in · sleep")


def test_an_erase_shows_a_changed_plan_again_and_names_what_it_leaves(tab, life):
    tab.say("The safe opens with numbat55.")
    tab.shows("Noted.")
    life.write("skills/safe/notes.txt", "The safe opens with numbat55.")
    tab.button(f"More on #{life.entries('message')[0]['seq']}").click()
    tab.button("Erase…").click()
    tab.shows("skills/safe/notes.txt", "dialog >> nth=-1")
    life.write("workspace/copy.txt", "The safe opens with numbat55.")
    tab.button("Erase for good").click()
    tab.shows("no longer the one that you saw", "dialog >> nth=-1")
    tab.get_by_label("Also delete these files").check()
    assert tab.faults() == []
    tab.button("Erase for good").click()
    tab.shows("not complete", ".notices")
    assert life.files_holding("numbat55") == ["notes.txt"]


def test_lines_are_dropped_forgotten_and_erased(tab, life, model):
    model.script(*[Answer("Noted.")] * 3, Answer("Yes, numbat55."))
    life.say("wombat99", "quokka77", "Keep this.")
    tab.say("numbat55")
    tab.shows("Yes, numbat55.", "article >> nth=-1")
    seqs = [entry["seq"] for entry in life.entries("message")]
    tab.visit("bench")
    tab.get_by_label(f"Choose #{seqs[0]}").check()
    tab.button("Drop").click()
    expect(pair_with(tab, "wombat99")).to_contain_text("You dropped it.")
    tab.get_by_label(f"Choose #{seqs[1]}").check()
    tab.button("Forget…").click()
    tab.button("Forget all this").click()
    expect(pair_with(tab, "quokka77")).to_contain_text("No model can see")
    tab.visit("stream")
    tab.button(f"More on #{seqs[3]}").click()
    tab.button("Erase…").click()
    tab.shows("numbat55", ".excerpts")
    tab.button("Cancel").click()
    assert life.files_holding("numbat55")
    tab.button("Erase…").click()
    tab.button("Erase for good").click()
    tab.lacks("numbat55", "body")
    life.say("And now?")
    assert [word in dumped(model.requests[-1]) for word in ("wombat", "quokka", "numbat", "Keep")] == [0, 0, 0, 1]
    assert life.files_holding("numbat55") == []
    assert "wombat99" in life.run("recall", "wombat99")
    tab.button(f"More on #{seqs[1]}").click()
    tab.button("Undo that forget").click()
    tab.shows("The forget is undone", ".notices")
    life.say("And now?")
    assert "quokka77" in dumped(model.requests[-1])
    life.run("verify")


def test_a_note_is_traced_edited_and_undone(tab, life, model):
    said = "My sister keeps bees in her garden."
    sleep_on(life, model, [said, "Rex bit Ann.", FILLER, FILLER], fact(said), fact("Rex bit Ann.", note="rex"))
    tab.visit("memory")
    tab.shows("Nothing waits")
    tab.get_by_role("link", name="sister.md").click()
    tab.get_by_role("link", name="Evidence").click()
    tab.shows(said, "[data-found]")
    tab.go_back()

    tab.button("Edit").click()
    tab.locator("textarea").fill("Mine.\n")
    life.write("silt/sister.md", "Theirs.\n")
    tab.may_be_refused()
    tab.button("Save").click()
    tab.shows("has changed since")
    tab.shows("Theirs.", ".changes")
    assert life.notes()["sister.md"] == "Theirs.\n"
    tab.button("Save mine over it").click()
    expect(tab.locator(".versions > li")).to_have_count(3)
    assert life.notes()["sister.md"] == "Mine.\n"
    tab.locator(".versions button").first.click()
    tab.shows("Theirs.", ".markdown")
    tab.button("Delete").click()
    tab.shows("has been deleted")
    tab.get_by_label("New note").fill("人/妈妈")
    tab.keyboard.press("Enter")
    tab.locator("textarea").fill("她喜欢茶。")
    tab.button("Save").click()
    tab.shows("她喜欢茶。", ".markdown")
    assert sorted(life.notes()) == ["rex.md", "人/妈妈.md"]


def test_an_edit_keeps_to_the_notes_and_loses_no_key(life):
    life.write("secrets.toml", f'OPENAI_API_KEY = "{KEY}"')
    life.write("silt/key.md", KEY)
    life.run("start")
    caller = Caller(life).shake()
    before = life.read("config.toml")

    def edit(path, text="x", base=0):
        return caller.call("POST", "/v1/memory/note", {"path": path, "text": text, "base": base})[1].get("code")

    wrong = [
        "config.toml",
        "../a.md",
        "silt/../a.md",
        "silt//a.md",
        "/silt/a.md",
        "silt/.git/a.md",
        "silt/key.md/a.md",
        f"silt/{KEY}.md",
    ]
    assert {edit(path) for path in wrong} == {"request.no_place"}
    assert life.read("config.toml") == before
    assert edit("soul.md") == "request.conflict"
    assert edit("silt/a.md", "x" * 2_000_000)
    base = caller.call("GET", "/v1/memory/note?name=silt/key.md")[1]["seq"]
    assert edit("silt/key.md", base=base) == "request.holds_key"
    assert life.notes() == {"key.md": KEY}
    life.write("silt/token.md", f"Old: {KEYS['github']}\n")
    note = caller.call("GET", "/v1/memory/note?name=silt/token.md")[1]
    edit("silt/token.md", note["text"].replace("Old", "New"), base=note["seq"])
    assert life.read("silt/token.md") == f"New: {KEYS['github']}\n"


def test_contracts_are_set_revoked_and_renewed_and_devices_revoked(tab, new_tab, life):
    new_tab().sign_in(life).may_be_refused()
    tab.visit("trust")
    tab.button("Set the contract…").click()
    tab.get_by_role("radio", name="session").check()
    expect(tab.get_by_label("Minutes")).to_have_value("180")
    tab.get_by_label("Recall the past").uncheck()
    tab.get_by_label("Manner").fill("Be brief.")
    tab.button("Set").click()
    tab.shows("Be brief.")
    tab.button("Set the contract…").click()
    tab.get_by_label("Minutes").fill("45")
    tab.button("Set").click()
    tab.shows("session, 45m left", ".receipt")
    now = life.json("trust")
    assert now["manner"] == "Be brief."
    assert not now["permissions"]["recall_past_projects"]
    life.say("Hello.", "let's wrap")
    tab.get_by_role("region", name="Snapshots").get_by_role("link").click()
    tab.shows("topics")
    tab.go_back()
    tab.button("Revoke everywhere").click()
    tab.shows("revoked", ".receipt")
    assert life.json("trust")["revoked"]
    tab.button("Renew").click()
    tab.shows("session", ".receipt")
    tab.button(f"Revoke Browser #{life.lines('devices')[-1]['seq']}").click()
    tab.button("Revoke").click()
    wait_for(lambda: life.lines("devices")[-1]["revoked"])


def test_a_wrong_place_is_refused_with_a_reason(life):
    life.run("start")
    caller = Caller(life).shake()
    wrong = ["history?limit=201", "history?day=soon", "history?around=-1", "context?view=999", "context?view=%C2%B2"]
    assert [caller.call("GET", f"/v1/{asked}")[0] for asked in wrong] == [400] * len(wrong)
    assert caller.call("POST", "/v1/drops", {"seqs": [1]})[1]["code"] == "request.not_on_bench"


def test_a_symbol_is_traced_revised_glanced_at_and_deleted(tab, new_tab, life, model):
    said = "From now on 🦦 means <b>tired</b>."
    claim = {"form": "🦦", "type": "explicit_request", "quote": said, "propositional": "wombat99"}
    model.script(Answer(calls=[("symbol", claim)]))
    tab.say(said)
    tab.shows("now a shared symbol")
    tab.visit("symbols")
    tab.locator(".symbols a").click()
    tab.shows(said, ".versions")
    tab.locator(".versions a").first.click()
    tab.shows(said, "[data-found]")
    tab.go_back()
    tab.button("Contest").click()
    tab.shows("contested", ".card > header >> nth=0")
    tab.button("Revise…").click()
    tab.get_by_label("Meaning").fill("cosy")
    tab.button("Save").click()
    tab.shows("changed it to cosy")
    tab.shows("took it to mean wombat99")

    phone = new_tab(viewport=NARROW)
    phone.may_be_refused()
    phone.address = tab.address
    phone.goto(f"{tab.address}glance.html")
    for token, shown in (("wrong", "has been revoked"), (life.run("glance", "--token"), "🦦")):
        phone.locator("input").fill(token.strip())
        phone.button("Save").click()
        phone.shows(shown)
    assert phone.faults() == []
    tab.button("Delete…").click()
    tab.button("Erase for good").click()
    tab.shows("No symbols yet")
    phone.reload()
    phone.shows("No symbols yet")
    assert life.files_holding("wombat99") == []


def test_the_check_of_accessibility_can_fail(tab):
    assert tab.faults() == []
    tab.evaluate("document.querySelector('main').append(document.createElement('button'))")
    assert "button-name" in dict(tab.faults())


def test_the_other_pages_are_fetched_after_the_first_and_open_without_the_resident(tab, life):
    tab.reload()
    fetched = "performance.getEntriesByType('resource').map(entry => new URL(entry.name).pathname)"
    wait_for(lambda: "/custody/moves.js" in tab.evaluate(fetched))
    paths = tab.evaluate(fetched)
    assert paths.index("/stream/composer.js") < paths.index("/pages/nodes.js")
    tab.evaluate("import('./pages/nodes.js').then(() => null)")
    tab.may_be_refused()
    life.kill()
    tab.visit("nodes")
    expect(tab.locator(".composer")).to_have_count(0)
    expect(tab.locator(".sheet")).to_be_visible()


def test_a_page_that_could_not_be_fetched_offers_a_reload(tab):
    tab.may_be_refused()
    tab.route("**/pages/stream.js", lambda route: route.abort())
    tab.reload()
    tab.shows("could not be loaded")
    tab.unroute("**/pages/stream.js")
    tab.button("Reload").click()
    expect(tab.locator(".composer")).to_be_visible()
