"""What follows when the owner tells the agent to keep something private, or to go off the record."""

import os
import signal
import threading

import pytest

from support import chat_apps, telegram_chats
from support.actions import ask, waiting
from support.http_caller import Caller
from support.life import dumped, wait_for
from support.plain_words import CHOIR, LOAN, approve_newest, next_request, note, recalled, script, take_back
from support.sleep_answers import FILLER, dream
from support.standin import Answer, StandIn
from support.standin.telegram import OWNER, Telegram
from support.terminal import READY, Terminal


@pytest.fixture
def no_private(life):
    return life.contract(scope="continuity", permissions={"recall_private_notes": False})


def test_what_is_said_as_private_leaves_the_bench_and_can_still_be_asked_for(life, model, no_private):
    script(model, "private", reply="Brindlewick stays between us.")
    told = life.attempt("say", f"Keep this private: {LOAN}").stderr
    assert "private now" in told
    assert "drew on" not in told
    assert "Brindlewick" not in next_request(life, model)
    assert "Brindlewick" not in recalled(life, model, "loan stays", trust=no_private)
    assert LOAN in recalled(life, model, "loan")
    assert life.entries("reply")[-1]["audience"] == "private"
    assert "Brindlewick" not in next_request(life, model)


@pytest.mark.both_engines
def test_the_exchange_before_becomes_private_with_its_lines(life, model, no_private):
    note(life, model, CHOIR)
    note(life, model, LOAN)
    seq = life.entries("message")[-1]["seq"]
    ask(life, model, take_back("private", last=1), text="Keep that private.")
    assert "Brindlewick" not in life.read("silt/money.md")
    assert "Ghent" in life.read("silt/money.md")
    assert LOAN in life.read("silt/private/money.md")
    assert "Brindlewick" not in next_request(life, model)
    assert "Brindlewick" not in recalled(life, model, "loan", trust=no_private)
    assert "Brindlewick" not in ask(life, model, ("read", {"path": f"#{seq}"}), trust=no_private)[0]

    assert LOAN in ask(life, model, ("read", {"path": f"#{seq}"}))[0]
    assert life.entries("reply")[-1]["audience"] == "private"
    assert "stays so" in ask(life, model, take_back("undo"))[0]
    life.run("verify")
    life.run("erase", str(seq), "--yes")
    assert life.files_holding("Brindlewick") == []


def make_private(life, model, **chosen):
    life.say("Hello.")
    ask(life, model, take_back("private", **chosen), text="Keep that private.")
    if waiting(life):
        approve_newest(life)


def deleted_notes(life):
    return [item["path"] for item in Caller(life).shake().call("GET", "/v1/memory/deleted")[1]["items"]]


def test_a_whole_note_keeps_every_line_beside_a_private_namesake(life, model):
    text = "---\naliases: [biopsy]\n---\n## May\n- Result: clear\n## June\n- Result: clear\n```text\n4.2\n```\n"
    namesake = "## Allergies\n- Result: clear\n"
    life.write("silt/health.md", text)
    life.write("silt/private/Health.md", namesake)
    make_private(life, model, ids=["silt/health.md"])
    assert life.notes() == {"private/Health.md": namesake, "private/health-2.md": text}
    life.run("verify")


def test_a_line_joins_a_private_namesake_under_its_heading_and_with_its_links(life, model):
    line = "- Brindlewick lent it, see [terms](terms.md)."
    life.write("silt/terms.md", "Ten years.\n")
    life.write("silt/money.md", f"## House\n{line}\n- It has a red door.\n")
    life.write("silt/private/money.md", f"## Car\n{line}\n")
    make_private(life, model, words="Brindlewick")
    assert life.read("silt/money.md") == "## House\n- It has a red door.\n"
    assert life.read("silt/private/money.md") == f"## Car\n{line}\n\n## House\n{line.replace('(', '(../')}\n"


def test_a_note_that_is_made_private_is_moved_and_its_links_are_mended(life, model, no_private):
    life.write("silt/people/ada.md", "- Brindlewick sent her [bees](../bees.md).\n")
    life.write("silt/bees.md", "- From [[./people/ada]].\n- Brindlewick paid [[./people/ada]].\n")
    life.write("silt/private/diary.md", "I met [Ada](../people/ada.md).\n")
    make_private(life, model, words="Brindlewick")
    assert life.notes() == {
        "bees.md": "- From [[ada]].\n",
        "private/bees.md": "- Brindlewick paid [[ada]].\n",
        "private/diary.md": "I met [Ada](people/ada.md).\n",
        "private/people/ada.md": "- Brindlewick sent her [bees](../../bees.md).\n",
    }
    assert "silt/people/ada.md" in life.run("memory", "why", "ada")
    opened = Caller(life).shake().call("GET", "/v1/memory/file?path=silt/people/ada.md")[1]
    assert opened["moved_to"] == "silt/private/people/ada.md"

    reads = [("read", {"path": f"#{version['seq']}"}) for version in life.entries("memory_commit")]
    for call in (*reads, ("read", {"path": "silt/people/ada.md"}), ("recall", {"query": "ada bees paid"})):
        ask(life, model, call, trust=no_private)
        assert "Brindlewick" not in dumped(model.requests[-1])
        assert "private/people" not in dumped(model.requests[-1])
    assert "Brindlewick" not in next_request(life, model)
    life.run("verify")


@pytest.mark.both_engines
@pytest.mark.parametrize("is_deleted_first", [False, True])
def test_what_is_made_private_cannot_be_restored(life, model, is_deleted_first):
    note(life, model, LOAN)
    seq = life.entries("message")[-1]["seq"]
    if is_deleted_first:
        (life.path / "silt/money.md").unlink()
        assert deleted_notes(life) == ["silt/money.md"]
    make_private(life, model, ids=[f"#{seq}"])
    assert deleted_notes(life) == []
    assert "made private since" in life.attempt("memory", "undo", "silt/money.md").stderr
    assert "money.md" not in life.notes()
    life.run("erase", str(seq), "--yes")
    assert life.files_holding("Brindlewick") == []


def test_a_crash_after_the_move_neither_loses_nor_doubles_the_note(life, model):
    note(life, model, LOAN)
    text = life.read("silt/money.md")
    resident = life.serve_until("before:seclusion")
    script(model, "private", ids=["silt/money.md"])
    life.attempt("say", "Keep that note private.")
    resident.wait(30)
    next_request(life, model)
    assert life.entries("seclusion")
    assert life.notes() == {"private/money.md": text}
    assert deleted_notes(life) == []


def test_a_fact_that_is_dictated_into_a_private_note_is_private(life, model, no_private):
    note(life, model, LOAN, "silt/private/money.md")
    assert "Brindlewick" not in recalled(life, model, "loan", trust=no_private)
    ask(life, model, take_back("undo"))
    assert approve_newest(life)["state"] == "done"
    assert not life.notes()


def test_off_the_record_leaves_no_trace_and_comes_back_to_the_same_bench(life, model):
    life.say(*(f"Verse {number} of the song." for number in range(6)))
    terms = life.json("trust", "show")
    before = model.requests[-1]["messages"]
    write = ("write", {"path": "silt/Brindlewick.md", "text": f"- {LOAN}", "quote": LOAN})
    model.script(Answer(calls=[write, take_back("off_record")]), Answer("Brindlewick, I see."))
    assert "To go back" in life.attempt("say", f"Off the record: {LOAN}").stderr
    life.say("I owe Quillon too.")
    assert LOAN in dumped(model.requests[-1])
    assert "Verse" not in dumped(model.requests[-1])

    life.run("stop")
    assert life.json("trust", "show")["off_record"]
    assert "Not done" in ask(life, model, take_back("on_record"))[0]
    assert life.json("trust", "show")["scope"] == "instant"
    assert approve_newest(life)["output"] == "Back on the record."
    life.say("Where were we?")
    assert model.requests[-1]["messages"][1 : len(before)] == before[1:]
    assert life.json("trust", "show")["permissions"] == terms["permissions"]
    assert life.files_holding("Brindlewick") == []
    assert life.files_holding("Quillon") == []
    life.run("verify")


def test_a_lapse_erases_and_stays_off_the_record(life, model):
    resident = life.serve_until("after:archive")
    ask(life, model, take_back("off_record"), text=f"Off the record: {LOAN}")
    os.kill(resident.pid, signal.SIGUSR1)
    assert "still off the record" in life.attempt("say", "Still there?").stderr
    assert life.files_holding("Brindlewick") == []
    life.run("trust", "set", "default")
    assert not life.json("trust", "show")["off_record"]


def test_a_line_keeps_its_local_terms_off_the_record_and_gets_its_own_bench_back(life, model):
    contract = life.contract(scope="session", local_only=True, manner="No advice.")
    with life.connect(contract) as line:
        line.say(CHOIR)
        script(model, "off_record")
        line.say(f"Off the record: {LOAN}")
        [other] = [each for each in life.json("trust", "show")["others"] if each["off_record"]]
        assert other["local_only"]
        script(model, "on_record")
        line.say("Back on the record.")
        approve_newest(life)
        line.say("Where were we?")
        assert CHOIR in dumped(model.requests[-1])
        assert "No advice." in dumped(model.requests[-1])
    assert life.files_holding("Brindlewick") == []


def test_setting_instant_by_name_keeps_the_talk_local(life, model):
    with StandIn() as cloud:
        life.configure_several('[routing]\nchat = "cloud"', cloud=(cloud, {"local": False}), near=(model, {}))
        life.run("trust", "set", str(life.contract(scope="continuity", local_only=True)))
        for _ in range(2):
            life.run("trust", "set", "instant")
            life.say(LOAN)
        assert LOAN in dumped(model.requests[-1])
        assert not cloud.requests


def test_coming_back_does_not_undo_a_revocation(life, model):
    life.say(CHOIR)
    ask(life, model, take_back("off_record"))
    life.run("trust", "revoke")
    ask(life, model, take_back("on_record"))
    approve_newest(life)
    assert life.json("trust", "show")["revoked"]
    assert "Ghent" not in next_request(life, model)


def test_a_message_that_is_sent_before_the_reply_is_off_the_record_too(life, model):
    hold = threading.Event()
    model.script(Answer(calls=[take_back("off_record")]), Answer("Go on.", hold=hold))
    with life.spawn("say", "Off the record.") as first:
        wait_for(lambda: len(model.requests) == 2)
        with life.spawn("say", LOAN) as second:
            wait_for(lambda: LOAN in life.texts("message"))
            hold.set()
            assert first.communicate()[0] == "Go on.\n"
            assert second.communicate()[0] == "Noted.\n"
    life.run("trust", "set", "continuity")
    assert "Brindlewick" not in next_request(life, model)
    assert life.files_holding("Brindlewick") == []


@pytest.mark.parametrize("point", ["after:reply", "before:forget"])
def test_a_crash_does_not_put_the_talk_on_the_record(life, model, point):
    life.say(CHOIR)
    resident = life.serve_until(point)
    script(model, "off_record")
    life.attempt("say", f"Off the record: {LOAN}")
    resident.wait(30)
    assert life.json("trust", "show")["off_record"]
    life.run("trust", "set", "default")
    assert "Ghent" in next_request(life, model)
    assert life.files_holding("Brindlewick") == []


def test_a_chat_app_goes_off_the_record_and_back(life, model):
    with Telegram() as telegram:
        chat_apps.connect(life, model, telegram)

        def see(text):
            wait_for(lambda: text in dumped(telegram.texts(OWNER["id"])), 30)

        script(model, "off_record", reply="Go on.")
        assert telegram_chats.ask(telegram, f"别记下来：{LOAN}") == "Go on."
        see("To go back")
        script(model, "on_record", reply="Please approve.")
        telegram.say("可以记了")
        see("Please approve.")
        telegram.say(f"/orders approve {waiting(life)[0]['seq']}")
        see("Back on the record.")
        wait_for(lambda: not life.files_holding("Brindlewick"))


def test_the_terminal_chat_goes_on_off_the_record_and_keeps_no_input(life, model):
    with Terminal(life) as terminal:
        script(model, "off_record", reply="Go on.")
        terminal.answer(READY, f"Off the record: {LOAN}")
        terminal.see("Off the record, on all")
        terminal.answer("instant", "I owe Quillon too.")
        terminal.see("Noted.")
        terminal.type("/trust set continuity\r")
        wait_for(lambda: not life.files_holding("Brindlewick"))
        assert life.files_holding("Quillon") == []


@pytest.mark.parametrize("is_approved_in_chat", [True, False])
def test_the_chat_holds_a_message_only_if_it_was_put_back_on_the_record_elsewhere(life, model, is_approved_in_chat):
    with Terminal(life) as terminal:
        script(model, "off_record", reply="Go on.")
        terminal.answer(READY, "Off the record.")
        terminal.see("Off the record, on all")
        script(model, "on_record", reply="Please approve it.")
        terminal.answer("instant", "Back on the record.")
        terminal.see("Please approve it.")
        order = str(life.entries("order")[-1]["seq"])
        if is_approved_in_chat:
            terminal.type(f"/orders approve {order}\r")
        else:
            life.run("orders", "approve", order)
            terminal.type("/orders\r")
        terminal.answer("· continuity", "I keep bees.")  # The status line is back, and so the prompt is.
        terminal.see("Noted." if is_approved_in_chat else "Nothing was sent")


@pytest.mark.parametrize("how", ["private", "forget"])
def test_a_note_takes_the_messages_that_it_rests_on(life, model, no_private, how):
    note(life, model, LOAN)
    life.say(CHOIR)
    ask(life, model, take_back(how, ids=["silt/money.md"]))
    sent = next_request(life, model)
    assert "Brindlewick" not in sent
    assert CHOIR in sent
    assert "Brindlewick" not in recalled(life, model, "loan", trust=no_private)


def narrowed_talk(life, model):
    """Talk under a narrowed contract until the bench has a summary. Return the contract's terms."""
    contract = life.contract(scope="continuity", max_tokens=2000, permissions={"recall_private_notes": False})
    life.run("trust", "set", contract)
    model.dream = dream(summary="We spoke of otters.")
    life.say(FILLER)
    life.run("sleep")
    life.say(*(f"Verse {number}. {FILLER}" for number in range(5)))
    return life.json("trust", "show")["permissions"]


@pytest.mark.parametrize(
    ("is_in_words", "way_back"), [(True, ["set", "continuity"]), (False, ["set", "default"]), (False, ["back"])]
)
def test_coming_back_restores_a_narrowed_contract_and_the_whole_bench(life, model, is_in_words, way_back):
    permissions = narrowed_talk(life, model)
    before = model.requests[-1]["messages"]
    assert "otters" in dumped(before)
    if is_in_words:
        ask(life, model, take_back("off_record"))
    else:
        life.run("trust", "set", "instant")
    life.say(LOAN)
    life.run("stop")
    life.run("trust", *way_back)
    assert life.json("trust", "show")["permissions"] == permissions
    life.say("Where were we?")
    assert model.requests[-1]["messages"][1 : len(before)] == before[1:]
    assert life.files_holding("Brindlewick") == []
    assert "not off the record" in life.fails("trust", "back")
    life.run("trust", "set", "continuity")
    assert life.json("trust", "show")["permissions"]["recall_private_notes"]


def test_a_chat_comes_back_from_instant_to_its_own_visit_or_to_the_standing_one(life, model, telegram):
    chat_apps.connect(life, model, telegram)
    life.run("trust", "set", life.contract(scope="continuity", permissions={"recall_private_notes": False}))

    def take_turn(text, *commands):
        for command in commands:
            telegram.say(f"/trust {command}")
        model.script(Answer(f"Heard {text}"))
        telegram.say(text)
        wait_for(lambda: f"Heard {text}" in telegram.texts())
        return dumped([request for request in model.requests if request not in model.asides][-1])

    take_turn("otters")
    assert "otters" in take_turn("owls", "set instant", "set continuity")
    assert life.json("trust", "show")["others"] == []
    take_turn("eels", "set session")
    assert "eels" not in take_turn("Brindlewick", "set instant")
    sent = take_turn("moths", "back")
    assert "Heard eels" in sent
    assert "Brindlewick" not in sent
