"""The conversation's page."""

import re
import threading

import pytest
from playwright.sync_api import expect

import samples
from support.life import dumped, wait_for
from support.made_up_keys import KEYS
from support.standin import Answer, Fault

pytestmark = pytest.mark.xdist_group("web_stream")
EVIL = (
    '<script>window.owned=1</script><img src="http://127.0.0.1:{port}/a" onerror="window.owned=1">\n\n'
    "![a picture](http://127.0.0.1:{port}/b) [a link](javascript:window.owned=1) [x](JaVa&#83;cript:1) "
    "<data:text/html,a> <style>*{{display:none}}</style>"
)


def test_a_reply_streams_and_can_be_steered_and_stopped(tab, life, model):
    hold = threading.Event()
    model.script(Answer("**So** far", calls=[("read", {"path": "soul.md"})], hold=hold))
    model.script(Answer("Second", hold=threading.Event()))
    tab.say("Begin.")
    expect(tab.locator(".live strong")).to_have_text("So")
    tab.say("In French.")
    tab.shows("waiting")
    hold.set()
    tab.shows("Second")
    assert "In French." in dumped(model.requests[1])
    tab.button("Stop").click()
    expect(tab.locator(".live")).to_have_count(0)
    assert life.entries("reply")[-1]["body"]["stop"] == "interrupted"
    expect(tab.get_by_text('"soul.md"')).to_be_hidden()
    tab.locator(".tools summary").click()
    expect(tab.get_by_text('"soul.md"')).to_be_visible()
    model.script(Fault(401, "no"))
    tab.say("Again.")
    tab.shows("refused the key")
    hold = threading.Event()
    model.script(Answer("From elsewhere", hold=hold))
    life.connect()._connection.send("By terminal.")
    tab.shows("From elsewhere", ".live")
    hold.set()
    assert [each.split("\n")[1] for each in tab.locator(".own header").all_inner_texts()] == ["Browser"] * 3 + [
        "Terminal"
    ]


def test_what_anyone_wrote_stays_text(tab, life, model, other):
    evil = EVIL.format(port=other.origin.rpartition(":")[2])
    model.script(Answer(calls=[("read", {"path": evil})]), Answer(evil + "\n\n" + "> " * 5 + "deep"))
    model.script(Answer("> " * 3000 + "deeper"))
    life.write("silt/<img src=x onerror=a>.md", evil)
    files = [{"name": "<img src=x>.svg", "mimeType": "image/svg+xml", "buffer": evil.encode()}]
    tab.locator("[type=file]").set_input_files(files)
    tab.say(evil)
    tab.shows("deep")
    tab.say("More.")
    tab.shows("deeper")
    assert tab.locator(".markdown a").evaluate_all("all => all.map(a => a.protocol)") == ["http:"]
    for place in ("stream", "bench", "bench?tab=alone", "bench?tab=raw", "memory?path=silt/<img src=x onerror=a>.md"):
        tab.visit(place)
        tab.shows("<script>window.owned=1</script>")
        assert tab.locator("main :is(img, script, style, iframe)").count() == 0
        assert not tab.evaluate("window.owned")
    assert other.headers == []


def test_files_go_up_and_come_back(tab, life, model):
    life.write("workspace/plan.txt", "Ten frames.")
    model.script(Answer("Here is [the plan](workspace/plan.txt)."))
    given = {"a.png": samples.picture(), "笔记.txt": "你好".encode(), "empty.txt": b""}
    tab.locator("[type=file]").set_input_files([{"name": n, "mimeType": "", "buffer": b} for n, b in given.items()])
    tab.button("Send").click()
    tab.shows("the plan")
    tab.shows("empty")
    expect(tab.get_by_alt_text("a.png")).to_have_js_property("naturalWidth", 64)
    for name, data in {"a.png": given["a.png"], "笔记.txt": given["笔记.txt"], "plan.txt": b"Ten frames."}.items():
        with tab.expect_download() as saving:
            tab.button(name).click()
        assert saving.value.suggested_filename == name
        assert saving.value.path().read_bytes() == data
    tab.may_be_refused()
    tab.say("x" * 1_000_001)
    tab.shows("1 MB", ".problem")
    assert len(tab.locator("textarea").input_value()) == 1_000_001


def test_a_long_history_is_searched_linked_and_scrolled_with_few_rows(tab, life, model):
    life.say(*(f"Message {n}." if n != 20 else "The wombat sleeps." for n in range(130)))
    seqs = [e["seq"] for e in life.entries("message")]
    region = tab.get_by_label("The conversation")
    rows = tab.locator("article")
    tab.shows("Message 129.")
    while not tab.get_by_text("Message 0.").count():
        first = rows.first.get_attribute("data-seq")
        region.evaluate("box => box.scrollTop = 0")
        expect(rows.first).not_to_have_attribute("data-seq", first)
        expect(tab.locator(f'[data-seq="{first}"]')).to_be_in_viewport()
        assert rows.count() <= 150
    tab.lacks("Message 129.")
    tab.button("To the latest").click()
    expect(tab.get_by_text("Message 129.")).to_be_in_viewport()
    tab.get_by_role("searchbox").fill("wombat")
    tab.keyboard.press("Enter")
    tab.locator(".hits a").first.click()
    expect(tab.page).to_have_url(re.compile(f"seq={seqs[20]}$"))
    tab.reload()
    expect(tab.locator("[data-found]")).to_be_focused()
    tab.shows("The wombat", "[data-found]")
    tab.get_by_label("Go to a date").fill("2001-01-01")
    expect(tab.get_by_text("Message 0.")).to_be_in_viewport()

    tab.visit("stream")
    expect(tab.get_by_text("Message 129.")).to_be_in_viewport()
    region.evaluate("box => box.scrollTop -= 900")
    expect(tab.button("To the latest")).to_be_visible()
    read = tab.get_by_text("Message 120.")
    place = read.bounding_box()
    hold = threading.Event()
    model.script(Answer("A long one.\n\n" * 40, hold=hold))
    life.connect()._connection.send("Meanwhile.")
    tab.shows("A long one.")
    hold.set()
    wait_for(lambda: not tab.locator(".live").count())
    assert read.bounding_box() == place


def test_an_input_methods_enter_sends_nothing_and_the_language_can_be_changed(new_tab, life):
    tab = new_tab(locale="zh-CN").sign_in(life)
    tab.shows("还没有说过话")
    field = tab.locator("textarea")
    field.fill("ni")
    field.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    field.press("Shift+Enter")
    field.press_sequentially("hao")
    tab.button("English").click()
    tab.shows("Nothing has been said")
    tab.button("Send").click()
    tab.shows("Noted.")
    assert life.texts("message") == ["ni\nhao"]
    tab.button("Light or dark").click()
    tab.reload()
    tab.shows("Agent")
    expect(tab.locator("html")).to_have_css("color-scheme", "dark")


def test_a_long_reply_is_whole_a_fold_stays_put_and_a_reload_asks_no_model(tab, life, model):
    code = "".join(f"line = {n}\n" for n in range(900))
    model.script(Answer(f"```\n{code}```"), Answer(calls=[("read", {"path": "soul.md"})] * 6))
    tab.say("One.")
    tab.shows("line = 899", "article:not(.live) >> nth=-1")
    tab.say("Two.")
    tab.shows("Noted.")
    expect(tab.locator(".live")).to_have_count(0)
    tab.locator(".tools summary").click()
    tab.evaluate("new Promise(done => setTimeout(done, 200))")
    expect(tab.locator(".tools summary")).to_be_in_viewport()
    tab.locator("[type=file]").set_input_files([{"name": "a.txt", "mimeType": "", "buffer": b"a"}])
    tab.reload()
    tab.shows("Attach them again: a.txt")
    tab.visit("stream?seq=999999")
    tab.shows("no entry #999999")
    life.say("Three.")
    assert len(model.requests) == 4


def test_a_draft_too_large_to_store_outlives_a_visit_to_another_page(tab, life):
    tab.evaluate("() => { Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError'); }; }")
    tab.locator(".composer textarea").fill("Too much.")
    tab.locator("[type=file]").set_input_files([{"name": "a.txt", "mimeType": "", "buffer": b"a"}])
    tab.visit("usage")
    expect(tab.locator(".composer")).to_have_count(0)
    tab.visit("stream")
    expect(tab.locator(".composer textarea")).to_have_value("Too much.")
    tab.button("Send").click()
    wait_for(lambda: life.texts("message") == ["Too much."])


def test_a_pasted_key_is_stored_with_one_click(tab, life, model):
    tab.say(f"Use {KEYS['github']} or {KEYS['groq']}.")
    offers = tab.locator(".pasted-key")
    expect(offers).to_have_count(2)
    assert tab.faults() == []
    offers.last.get_by_role("button", name="Do not store").click()
    expect(offers).to_have_count(1)
    offers.get_by_role("button", name="Store", exact=True).click()
    tab.shows("Stored as GITHUB_TOKEN")
    assert life.read("secrets.toml") == f'GITHUB_TOKEN = "{KEYS["github"]}"\n'
    assert KEYS["github"] not in tab.content()
