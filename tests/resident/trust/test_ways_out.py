"""What is local only, or was dictated into a narrow note, keeps that audience on every way out."""

import json

import pytest

from support import chat_apps
from support.actions import act, ask, at_rest, waiting
from support.background_tasks import Workers
from support.http_caller import Caller
from support.life import dumped, wait_for
from support.mcp_client import drive
from support.plain_words import CHOIR, LOAN, next_request, note, recalled
from support.sleep_answers import FILLER, dream, fact
from support.standin import Answer, Fault, StandIn
from support.standin.telegram import TOKEN
from support.telegram_chats import ask as ask_bot
from support.visits import SUMMED
from support.world import World

READ_LOCAL = "read", {"path": "silt/local_only/money.md"}
CONTINUITY_WITHOUT_PRIVATE = {"scope": "continuity", "permissions": {"recall_private_notes": False}}


@pytest.fixture
def bot(life, model, telegram):
    life.write("silt/local_only/money.md", f"- {LOAN}\n")
    chat_apps.connect(life, model, telegram)
    ask_bot(telegram, "Hello.")
    return telegram


def arrives(bot, text):
    wait_for(lambda: text in dumped(bot.texts()))


def test_a_chat_app_is_told_that_something_local_waits_and_never_what(bot, life, model):
    remind = "schedule", {"text": "Pay Brindlewick", "at": "in 30d"}
    write = "write", {"path": "silt/local_only/Brindlewick.md", "text": f"- {LOAN}"}
    model.script(Answer(calls=[READ_LOCAL]), Answer(calls=[remind, write]), Answer(LOAN))
    bot.say("Remind me of the loan.")
    arrives(bot, "Reply #")

    [job] = life.lines("jobs")
    life.run("jobs", "run", str(job["seq"]))
    arrives(bot, "A reminder or a report waits")

    model.script(Answer(calls=[READ_LOCAL]), Fault(402, f"Refused: {LOAN}"))
    ask_bot(bot, "Once more.")
    at_rest(life)

    model.script(Answer(calls=[READ_LOCAL]), Answer(calls=[act("send", to="telegram", text=LOAN)]))
    bot.say("Send it here.")
    arrives(bot, "waits for your answer")
    order = waiting(life)[0]["seq"]
    assert "cannot show" in ask_bot(bot, f"/orders approve {order}")
    assert "[local only]" in ask_bot(bot, "/orders")
    assert f"#{job['seq']}" in ask_bot(bot, "/jobs")
    for command in ("/recall loan", "/memory", "/memory show money", "/memory diff", "/memory why Brind", "/receipts"):
        ask_bot(bot, command)
    ask_bot(bot, "/erase --text March")
    assert "Brindlewick" not in dumped(bot.sent)

    life.run("orders", "approve", str(order))
    arrives(bot, LOAN)
    at_rest(life)
    told = life.attempt("say", "What did I miss?").stderr
    assert "Pay Brindlewick" in told
    assert "not sent to telegram" in told


def test_private_text_is_local_where_the_config_says_so_and_an_app_can_be_allowed_it(life, model, telegram):
    life.write("silt/private/money.md", f"- {LOAN}\n")
    read = Answer(calls=[("read", {"path": "silt/private/money.md"})])
    chat_apps.connect(life, model, telegram)
    model.script(read, Answer("Private, for you."))
    assert ask_bot(telegram, "Well?") == "Private, for you."

    table = chat_apps.channel_table(telegram)
    for setting, reply in (("", "Kept in."), ("allow_local_only = true", "Let out.")):
        life.configure(model, top=f"{table}\n{setting}\n[memory]\nprivate_local_only = true")
        model.script(read, Answer(reply))
        telegram.say("And now?")
        arrives(telegram, reply if setting else "Reply #")
    assert "Kept in." not in dumped(telegram.sent)


def test_a_webhook_reports_nothing_local_to_a_chat_app(life, model, telegram):
    life.write("silt/local_only/money.md", f"- {LOAN}\n")
    hook = '[webhooks.bank]\nsecret_env = "HOOK"\ninstruction = "Check."\nto = "telegram"'
    chat_apps.connect(life, model, telegram, top=hook)
    life.write("secrets.toml", f'TELEGRAM_BOT_TOKEN = "{TOKEN}"\nHOOK = "a-long-enough-secret-0451"')
    ask_bot(telegram, "Hello.")
    model.script(Answer(calls=[READ_LOCAL]), Answer(LOAN))
    caller = Caller(life)
    caller.token = "a-long-enough-secret-0451"
    assert caller.call("POST", "/v1/hooks/bank", {"due": True})[0] == 202
    arrives(telegram, "Reply #")
    assert "Brindlewick" not in dumped(telegram.sent)


@pytest.mark.both_engines
def test_what_is_dictated_into_a_local_note_reaches_no_cloud_model_again(life, model):
    with StandIn() as cloud:
        life.configure_several('[routing]\nchat = "cloud"', cloud=(cloud, {"local": False}), near=(model, {}))
        life.say(CHOIR)
        remind = "schedule", {"text": "Pay Brindlewick", "at": "in 30d"}
        write = "write", {"path": "silt/local_only/money.md", "text": f"- {LOAN}", "quote": LOAN}
        cloud.script(Answer(calls=[remind]), Answer(calls=[write]))
        life.say(f"Keep this on my machine: {LOAN}")
        already = len(cloud.requests)

        message = life.entries("message")[-1]["seq"]
        for call in (("recall", {"query": "loan March"}), ("read", {"path": f"#{message}"})):
            cloud.script(Answer(calls=[call]))
            life.say("Look it up.")
            assert LOAN in dumped(model.requests[-1])
        ask(life, cloud, ("read", {"path": "self/status"}))
        life.say("Thanks.")
        assert "Brindlewick" not in dumped(cloud.requests[already:])
        assert CHOIR in dumped(cloud.requests[-1])
    life.run("verify")


def test_a_dictation_through_a_background_task_makes_its_brief_private(life, model):
    workers = Workers(life, model)
    brief = f"Note privately: {LOAN}"
    workers.script(brief, ("write", {"path": "silt/private/money.md", "text": f"- {LOAN}"}), Answer(LOAN))
    workers.ask(("background", {"text": brief}), text=f"In the background: {LOAN}")
    workers.ended(workers.newest)
    assert LOAN in life.read("silt/private/money.md")

    trust = life.contract(**CONTINUITY_WITHOUT_PRIVATE)
    workers.ask(("recall", {"query": "loan March"}), ("background", {}), trust=trust)
    assert "Brindlewick" not in dumped(model.requests[-1])
    assert LOAN in workers.ask(("recall", {"query": "loan March"}))[0]


def test_a_message_that_is_settled_into_a_private_note_is_private(life, model):
    life.write("silt/private/health.md", "I have gout.")
    ask(life, model, ("read", {"path": "silt/private/health.md"}), text=LOAN)
    model.dream = dream(fact(LOAN, note="private/money"))
    Caller(life).shake().call("DELETE", "/v1/line", {"settle": True})
    wait_for(lambda: "private/money.md" in life.notes())
    trust = life.contract(**CONTINUITY_WITHOUT_PRIVATE)
    assert "Brindlewick" not in recalled(life, model, "loan March", trust=trust)


@pytest.mark.parametrize("is_by_hand", [True, False])
def test_a_note_that_is_moved_into_the_private_folder_takes_its_talk_along(life, model, is_by_hand):
    note(life, model, LOAN)
    model.script(Answer(calls=[("read", {"path": "silt/money.md"})]), Answer("You owe Brindlewick."))
    life.say("What do I owe?", CHOIR)
    if is_by_hand:
        life.run("stop")
        (life.path / "silt/private").mkdir(exist_ok=True)
        (life.path / "silt/money.md").rename(life.path / "silt/private/money.md")
    else:
        life.run("memory", "move", "money", "private/")
    assert "3 messages" in life.attempt("say", "And now?").stderr
    assert "Brindlewick" not in dumped(model.requests[-1])
    assert CHOIR in dumped(model.requests[-1])
    trust = life.contract(**CONTINUITY_WITHOUT_PRIVATE)
    assert "Brindlewick" not in recalled(life, model, "loan owe", trust=trust)
    assert model.refused == []
    life.run("verify")


@pytest.mark.both_engines
def test_a_summary_loses_what_a_moved_note_came_from(life, model):
    life.say(FILLER, CHOIR, LOAN, "Thanks.")
    model.dream = dream(fact(LOAN, note="money"), summary=f"{CHOIR} Brindlewick wants money back.")
    life.run("sleep")
    model.dream = dream(summary="We talked.")
    assert "Brindlewick wants" in next_request(life, model)
    holders = [entry["seq"] for entry in life.entries() if "Brindlewick" in dumped(entry)]

    life.run("memory", "move", "money", "private/")
    already = len(model.requests)
    assert CHOIR in next_request(life, model)
    reads = [("read", {"path": f"#{seq}"}) for seq in holders]
    trust = life.contract(**CONTINUITY_WITHOUT_PRIVATE)
    ask(life, model, ("recall", {"query": "loan wants money"}), *reads, trust=trust)
    assert "Brindlewick" not in dumped(model.requests[already:])
    assert model.refused == []
    life.run("verify")


def test_a_dictation_reaches_no_cross_check_coding_tool_or_search_in_a_chat(life, model, telegram):
    with StandIn() as cloud:
        top = chat_apps.channel_table(telegram)
        chat_apps.connect(life, model, telegram)
        life.configure_several(top, near=(model, {}), cloud=(cloud, {"local": False}))
        note(life, model, CHOIR, "silt/choir.md")
        note(life, model, LOAN, "silt/local_only/money.md")
        life.say("Thanks.")
        life.run("crosscheck", "cloud")
        assert CHOIR in dumped(cloud.requests)
        assert "Brindlewick" not in dumped(cloud.requests)

        assert "Brindlewick" in life.run("recall", "loan choir")
        [to_tool] = drive(life, ("recall", {"query": "loan choir"}))
        for found in (dumped(to_tool), ask_bot(telegram, "/recall loan choir")):
            assert "Ghent" in found
            assert "Brindlewick" not in found


def test_a_snapshot_and_a_lookup_of_the_message_follow_a_moved_note(life, model):
    note(life, model, LOAN)
    seq = life.entries("message")[-1]["seq"]
    summed = SUMMED | {"topics": ["The loan from Brindlewick"], "decisions": ["Ghent has the choir"]}
    model.dream = dream(summary=json.dumps(summed))
    life.say(CHOIR, "wrap up")
    model.script(Answer(calls=[("read", {"path": f"#{seq}"})]), Answer("You said Brindlewick."))
    life.say("What did I say?")
    assert "Ghent has the choir" in dumped(model.requests[-1])

    life.run("memory", "move", "money", "local_only/")
    [snapshot] = (life.path / "snapshots").rglob("*.yaml")
    assert "Brindlewick" not in snapshot.read_text()
    assert "Ghent has the choir" in snapshot.read_text()
    life.configure(model, local=False)
    already = len(model.requests)
    life.say("And now?")
    assert "Ghent has the choir" in recalled(life, model, "loan said choir", trust="session")
    assert "Brindlewick" not in dumped(model.requests[already:])
    assert model.refused == []
    life.run("verify")


def test_another_note_from_the_same_message_stays_and_is_named(life, model):
    writes = [fact(CHOIR, note="choir"), fact(LOAN, note="money")]
    ask(life, model, *writes, text=f"{CHOIR} {LOAN}")
    life.run("memory", "move", "money", "private/")
    assert "as widely as before: silt/choir.md." in life.attempt("say", "And now?").stderr
    assert set(life.notes()) == {"choir.md", "private/money.md"}


@pytest.mark.both_engines
@pytest.mark.parametrize("way", ["unshare", "delete"])
def test_a_room_keeps_nothing_of_a_note_that_is_taken_back(life, model, way):
    life.write("silt/money.md", f"- {LOAN}\n")
    world = World(life)
    assert "--yes" in life.fails("memory", "share", "money", status=2)
    assert life.json("memory", "show", "money")["audience"] == "owner"
    life.run("memory", "share", "money", "--yes")
    room = world.room()
    world.say_in(room, CHOIR, "Bo")
    model.script(Answer(calls=[("read", {"path": "silt/money.md"})]), Answer("It is from Brindlewick."))
    world.say_in(room, "Whose is it?", "Bo")
    world.say_in(room, "Brindlewick, really?", "Ann")
    result = life.entries("tool_result")[-1]["seq"]
    life.write("silt/money.md", "- The loan from Brindlewick is paid.\n")

    if way == "unshare":
        assert life.json("memory", "unshare", "money")["audience"] == "owner"
    else:
        (life.path / "silt/money.md").unlink()
    lookups = [("recall", {"query": "loan whose really", "around": 3}), ("read", {"path": f"#{result}"})]
    model.script(Answer(calls=lookups))
    world.say_in(room, "Say it again.", "Bo")
    sent = dumped(model.requests[-1])
    assert "Brindlewick" not in sent
    assert "money.md" not in sent
    assert CHOIR in sent
    assert "Brindlewick, really?" in recalled(life, model, "really")
    assert "Say it again." in next_request(life, model)
    life.run("verify")
