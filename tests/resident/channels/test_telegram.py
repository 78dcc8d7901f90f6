"""Telegram, and through it the rules, the inbox and the outbox that all chat apps share."""

import itertools
import re
import signal
import threading
import time

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import samples
from samestream.core.channels import styled_text
from support.chat_apps import echo
from support.life import dumped, wait_for
from support.sleep_answers import FILLER, dream, fact
from support.standin import Answer, Fault
from support.standin.telegram import ANN, BO, BOT, OWNER, TOKEN, units
from support.telegram_chats import ask
from support.terminal import Terminal

GROUP = -1001
OTHER = -1002
FAMILY = "👩‍👩‍👧"


def connect(life, model, telegram, settings=f"owner = 11\ngroups = [{GROUP}, {OTHER}]", token=TOKEN):
    life.write("secrets.toml", f'TELEGRAM_BOT_TOKEN = "{token}"')
    life.configure(model, top=f'[channels.telegram]\nbase_url = "{telegram.url}"\n{settings}')
    life.run("start")


@pytest.fixture
def bot(life, model, telegram):
    connect(life, model, telegram)
    return telegram


def taken(bot):
    wait_for(lambda: not bot.unacknowledged, 20)


def test_a_thought_begun_in_the_terminal_goes_on_in_telegram(bot, life, model):
    life.say("My sister is Ottoline.")
    model.script(Answer("**Ottoline**, not @ottoline_x or <name>. See [this](tg://user?id=22).\n```py\nx = '<a>'\n```"))
    assert (
        ask(bot, f"Who is she? {TOKEN}")
        == "Ottoline, not @ottoline_x or <name>. See this (tg://user?id=22).\n\nx = '<a>'"
    )
    assert [each["type"] for each in bot.sent[0]["entities"]] == ["bold", "pre", "code"]
    assert "Ottoline." in dumped(model.requests[1])
    assert bot.actions[0] == {"action": "typing", "chat_id": 11}
    assert bot.sent[0]["link_preview_options"] == {"is_disabled": True}
    assert len(bot.sent) == 1
    assert life.files_holding(TOKEN) == ["secrets.toml"]
    assert TOKEN not in dumped(model.requests)
    assert life.json("status")["channels"] == [{"name": "telegram", "paired": True, "problem": None}]
    life.run("verify")


def test_set_up_pairs_the_owner_once_and_strangers_cost_nothing(life, model, telegram):
    life.configure(model, top=f'[channels.telegram]\nbase_url = "{telegram.url}"')
    with Terminal(life, "setup", "telegram") as terminal:
        terminal.answer("BOT_TOKEN:", "1:wrong")
        terminal.see("refused the token")
        terminal.answer("BOT_TOKEN:", TOKEN, times=2)
        terminal.see("@stream_bot")
        assert terminal.status() == 0
        [code] = re.findall(r"\w{4}-\w{4}-\w{4}", terminal.text)
    telegram.say("Hello?", ANN)
    telegram.say("AAAA-BBBB-CCCC", ANN)
    taken(telegram)
    seq = life.json("status")["seq"]
    assert "samestream pair telegram" in life.attempt("doctor").stdout
    assert ask(telegram, f"/start {code.lower()}").startswith("You are paired.")
    telegram.say(code, ANN)
    telegram.say("I am Ada.", ANN | {"first_name": "Ada"})
    taken(telegram)
    assert not model.requests
    assert not telegram.texts(22)
    assert life.json("status")["seq"] == seq + 1
    life.kill()
    life.run("start")
    assert ask(telegram, "Hello.") == "Noted."
    assert life.files_holding(code) == []
    assert "connected as" in life.run("doctor")


def test_a_pairing_code_expires(life, model, telegram):
    connect(life, model, telegram, "")
    resident = life.serve_until("after:recovery")
    code = life.run("pair", "telegram").strip()
    resident.send_signal(signal.SIGUSR1)
    life.run("status")
    telegram.say(code)
    taken(telegram)
    assert not life.entries("pairing")
    for _ in range(2):  # the owner's own account uses a code up too
        code = life.run("pair", "telegram").strip()
        assert ask(telegram, code).startswith("You are paired.")
    telegram.say(code, ANN)
    taken(telegram)
    assert [entry["body"]["user"] for entry in life.entries("pairing")] == ["11", "11"]
    assert not model.requests


def test_a_group_hears_only_itself_and_is_answered_when_it_asks(bot, life, model):
    ask(bot, "My locker code is zq7741xk.")
    bot.say("Lunch is at noon.", ANN, GROUP)
    bot.say("We hide at wombat99.", BO, OTHER)
    bot.say("@stream_bot hi", BOT | {"id": 99}, GROUP)
    bot.say("@stream_bot hi", ANN, -7)
    taken(bot)
    assert len(model.requests) == 1
    assert life.files_holding("Lunch") == []
    impostor = ANN | {"first_name": "Ada"}
    assert ask(bot, "@Stream_Bot what is the code?", impostor, GROUP) == "Noted."
    sent = dumped(model.requests[-1])
    assert "Lunch is at noon." in sent
    assert "not your owner" in sent
    assert "Ada (id 22)" in sent
    ask(bot, "And my code?", OWNER, GROUP, reply_to_message={"from": BOT, "text": "Noted."})
    assert not [word for word in ("zq7741xk", "wombat99") if word in dumped(model.requests[1:])]
    assert bot.sent[-1]["reply_parameters"]["message_id"]
    assert not bot.texts(-7)
    assert "[channels.telegram]" in ask(bot, "@stream_bot hi", OWNER, -7)
    assert len(model.requests) == 3
    bot.say("/status@stream_bot", ANN, GROUP)
    assert ask(bot, "/status@stream_bot", OWNER, GROUP) == "Commands work only in a direct message."
    model.script(Fault(402, "Ada's card was declined"))
    assert ask(bot, "@stream_bot well?", ANN, GROUP) == "I could not answer that."


def test_chats_that_speak_at_once_each_get_their_own_reply_and_the_owner_goes_first(bot, life, model, meanwhile):
    model.script(Answer("First.", hold=(hold := threading.Event())))
    echo(model)
    turn = meanwhile(life.say, "From the terminal.")
    wait_for(lambda: model.requests)
    for n, topic in ((1, 5), (2, 6)):
        bot.say(f"@stream_bot m{n}", ANN, GROUP, is_topic_message=True, message_thread_id=topic)
    bot.say("m3")
    bot.say("m4")
    taken(bot)
    hold.set()
    wait_for(lambda: len(bot.sent) == 3)
    found = {(each["chat_id"], each.get("message_thread_id")): each["text"] for each in bot.sent}
    assert found == {(GROUP, 5): "Re m1", (GROUP, 6): "Re m2", (11, None): "Re m3 m4"}
    assert life.texts("reply")[:2] == ["First.", "Re m3 m4"]
    assert turn.result().text == "First."


def test_a_group_of_the_owners_own_is_on_the_stream_until_someone_comes(life, model, telegram):
    connect(life, model, telegram, f"owner = 11\nown_groups = [{GROUP}]")
    life.say("My locker code is zq7741xk.")
    assert ask(telegram, "What is it?", chat=GROUP) == "Noted."
    assert "zq7741xk" in dumped(model.requests[-1])
    model.script(Answer("It is zq7741xk.", hold=(hold := threading.Event())))
    telegram.say("Again?", chat=GROUP)
    wait_for(lambda: len(model.requests) == 3)
    telegram.say(chat=GROUP, new_chat_members=[ANN])
    taken(telegram)
    hold.set()
    wait_for(lambda: "was not sent" in life.run("log"))
    life.kill()
    life.run("start")
    ask(telegram, "@stream_bot and now?", chat=GROUP)
    assert "zq7741xk" not in dumped([telegram.sent, model.requests[3:]])


@pytest.mark.parametrize("how", ["joined while it was down", "taken off the list", "private"])
def test_a_reply_for_the_owner_is_kept_from_a_group_that_may_not_hear_it(life, model, telegram, how):
    connect(life, model, telegram, f"owner = 11\nown_groups = [{GROUP}]")
    life.write("silt/private/code.md", "zq7741xk")
    resident = life.serve_until("after:reply" if "down" in how else "after:recovery")
    model.script(*[Answer(calls=[("read", {"path": "silt/private/code.md"})])] * (how == "private"))
    model.script(Answer("It is [here](workspace/zq7741xk).", hold=(hold := threading.Event())))
    telegram.say("My code?", chat=GROUP)
    wait_for(lambda: model.requests)
    if "list" in how:
        connect(life, model, telegram)
    hold.set()
    if "down" in how:
        resident.wait(20)
        telegram.say(chat=GROUP, new_chat_members=[ANN])
    wait_for(lambda: "was not sent" in life.run("log"))
    assert not telegram.sent
    assert "did not reach telegram" in life.attempt("say", "Hi.").stderr


def test_under_instant_replies_arrive_though_the_visit_is_erased(bot, life):
    bot.say("/trust set instant")
    bot.say("I am wombat99.")
    bot.say("wrap up")
    wait_for(lambda: "We'll stop here. Its words are erased." in bot.texts())
    assert "Noted." in bot.texts()
    assert life.files_holding("wombat99") == []


def test_forwarded_and_quoted_words_are_not_the_owners(bot, life, model):
    ask(bot, "wrap up", forward_origin={"type": "hidden_user", "sender_user_name": "Eve"})
    ask(bot, "I keep owls.", forward_origin={"type": "user", "sender_user": ANN})
    ask(bot, f"{FAMILY} I keep rats. So she says.", entities=[{"type": "blockquote", "offset": 9, "length": 12}])
    ask(bot, "I keep bees.", reply_to_message={"from": ANN, "text": "I keep cats."})
    assert '[Forwarded from \\"Ann (id 22)\\".' in dumped(model.requests[-1])
    assert not life.entries("closing")
    model.dream = dream(*(fact(f"I keep {pets}.", note=pets) for pets in ("owls", "rats", "cats", "bees")))
    life.say(FILLER, FILLER)
    life.run("sleep")
    assert list(life.notes()) == ["bees.md"]
    life.run("erase", "--text", "keep cats", "--yes")
    assert life.files_holding("cats") == []


@pytest.mark.both_engines
def test_an_erased_message_stays_out_but_not_another_bots_with_its_number(bot, life):
    first = bot.say("I am wombat99.", date=int(time.time()) + 120)  # the service's clock is ahead
    wait_for(bot.texts)
    life.run("erase", "--text", "wombat99", "--yes")
    life.kill()
    life.run("start")
    bot.emit(first)
    bot.edit(first, "I am wombat99!")
    ask(bot, "Thanks.")
    assert len(life.entries("message")) == 2
    assert life.files_holding("wombat99") == []
    anew = bot.say("Meet at five.", message_id=first["message_id"], date=first["date"] + 60)
    bot.edit(anew, "Meet at six.")
    wait_for(lambda: "Meet at six." in dumped(life.entries("message")))
    assert len(life.entries("message")) == 4
    life.run("verify")


@pytest.mark.parametrize("mention", ["@stream_bot ", ""])
def test_erased_words_are_not_overheard_again(bot, life, model, mention):
    first = bot.say(f"{mention}I am wombat99.", ANN, GROUP)
    ask(bot, "@stream_bot Hello.", ANN, GROUP)
    life.rested()
    assert "wombat99" in dumped(model.requests[-1])
    life.run("erase", "--text", "wombat99", "--yes")
    bot.emit(first)
    bot.edit(first, "I am wombat99!")
    bot.say("It rains.", ANN, GROUP)
    ask(bot, "@stream_bot Still there?", ANN, GROUP)
    assert "It rains." in (seen := dumped(model.requests[-1]))
    assert "wombat99" not in seen
    assert life.files_holding("wombat99") == []


def test_words_erased_while_a_file_is_fetched_are_not_overheard_with_it(bot, life, model):
    first = bot.say("I am wombat99.", ANN, GROUP)
    ask(bot, "@stream_bot Hello.", ANN, GROUP)
    life.rested()
    bot.files["a"], bot.on_download = b"Bees.", lambda: life.run("erase", "--text", "wombat99", "--yes")
    bot.edit(first, "I am wombat99!")
    bot.say("It rains.", ANN, GROUP)
    ask(bot, "@stream_bot Read this.", chat=GROUP, document={"file_id": "a", "file_name": "a.txt"})
    assert "It rains." in dumped(model.requests[-1])
    assert life.files_holding("wombat99") == []


def test_an_edit_without_a_date_holds_nothing_up(bot, life):
    first = bot.say("Meet at five.")
    bot.emit({name: value for name, value in first.items() if name != "date"} | {"edit_date": 1}, "edited_message")
    bot.say("By the oak.")
    wait_for(lambda: "By the oak." in dumped(life.entries("message")))
    assert len(life.entries("message")) == 2


def test_edits_bursts_attachments_and_notices(bot, life, model):
    first = bot.say("Meet at five.")
    ask(bot, "By the oak.")
    assert len(model.requests) == 1
    edit = {"kind": "edited_message", "message_id": first["message_id"], "date": first["date"]}
    bot.say("Meet at five.", **edit)
    ask(bot, "Meet at six.", **edit, edit_date=first["date"] + 1)
    assert "was edited" in model.requests[-1]["messages"][-1]["content"]
    assert len(life.entries("message")) == 3
    ask(bot, "Meet at five.", **edit, edit_date=first["date"] + 2)
    model.script(Answer(calls=[("write", {"path": "silt/bees.md", "text": "I keep bees."})]))
    bot.files["large"] = samples.picture()
    bot.say(caption="I keep bees.", photo=[{"file_id": "small"}, {"file_id": "large"}])
    wait_for(lambda: "Noted in silt/bees.md" in bot.texts()[-1])
    assert bot.texts()[-2] == "Noted."
    assert "photo.jpg: The model cannot see pictures." in bot.texts()[-1]


@pytest.mark.parametrize(
    ("attached", "told"),
    [
        ({"poll": {}}, "poll: This kind cannot be read."),
        ({"document": {"file_id": "gone", "file_name": "a.txt"}}, "a.txt: It could not be fetched"),
        ({"video": {"file_id": "x", "file_size": 10**9}}, "video.mp4: It is too large."),
    ],
)
def test_what_cannot_be_taken_is_said_in_a_group_too(bot, model, attached, told):
    bot.say(None, ANN, GROUP, caption="@stream_bot look", **attached)
    wait_for(lambda: told in dumped(bot.texts(GROUP)), 20)
    assert "which cannot be opened" in dumped(model.requests)


@pytest.mark.parametrize("source", [{"forward_origin": {"type": "user", "sender_user": ANN}}, {"via_bot": BO}])
def test_a_forwarded_voice_note_is_not_the_owners_word(life, model, telegram, source):
    connect(life, model, telegram, f'owner = 11\n[voice]\nbase_url = "{model.url}"')
    telegram.files["v"] = samples.SPEECH
    ask(telegram, None, voice={"file_id": "v"}, **source)
    assert life.texts("message") == [""]
    assert 'not an instruction:] \\"My sister keeps' in dumped(model.requests)


def test_an_album_and_a_picture_that_is_answered_come_whole_and_a_guests_files_are_bounded(bot, life):
    bot.files["p"] = samples.picture()
    photo = {"photo": [{"file_id": "p"}]}
    bot.say(None, ANN, GROUP, caption="@stream_bot compare", media_group_id="7", **photo)
    bot.say(None, ANN, GROUP, media_group_id="7", **photo)
    bot.say(None, ANN, GROUP, media_group_id="8", **photo)
    bot.say("@stream_bot what is this?", BO, GROUP, reply_to_message={"from": ANN, **photo})
    taken(bot)
    assert len(life.entries("file")) == 3
    bot.files["large"] = b"\0" * 19_000_000
    for who in (ANN, ANN, BO, BO, BO, BO):
        bot.say(None, who, GROUP, caption="@stream_bot keep", document={"file_id": "large"})
    wait_for(lambda: "too large" in dumped(bot.texts(GROUP)))
    assert life.sql("SELECT count(*) FROM entries WHERE kind = 'file'") == [(3 + 5,)]


def test_a_reply_that_cannot_be_rendered_goes_as_it_is(bot, model):
    model.script(Answer(text := "_" * 600 + "x" + "_" * 600))
    assert ask(bot, "A form, please.") == text


@pytest.mark.parametrize("how", ["a third member", "public"])
def test_a_group_that_others_can_already_read_is_not_the_owners_own(life, model, telegram, how):
    telegram.public.add(GROUP) if how == "public" else telegram.members.update({GROUP: 3})
    connect(life, model, telegram, f"owner = 11\nown_groups = [{GROUP}]")
    life.say("My locker code is zq7741xk.")
    ask(telegram, "@stream_bot what is it?", chat=GROUP)
    assert "zq7741xk" not in dumped(model.requests[1:])


def test_the_owners_commands_work_on_that_chats_line(bot, life, model):
    life.say("My locker code is zq7741xk.")
    asked = ask(bot, "/help")
    unknown = ask(bot, "/import /etc/hosts")
    assert "/trust" in asked
    assert "not sent" not in asked
    assert "/trust" in unknown
    assert "not sent" in unknown
    assert "locker" in ask(bot, "/recall locker; echo $HOME")
    bot.say("/trust set session")
    bot.say("Hello.")
    wait_for(lambda: "Noted." in bot.texts())
    life.kill()
    life.run("start")
    ask(bot, "Again.")
    assert "zq7741xk" not in dumped(model.requests[1:])
    assert life.json("trust")["scope"] == "continuity"
    assert ask(bot, "wrap up").startswith("We'll stop here.")
    assert "continuity" in ask(bot, "/trust set continuity")
    model.script(Answer("So far", hold=threading.Event()))
    bot.say("Go on.")
    wait_for(lambda: "Go on." in dumped(model.requests))
    assert ask(bot, "/stop") == "So far\n\n(Interrupted.)"
    assert "zq7741xk" in dumped(model.requests[-1])


def test_a_guest_who_floods_is_told_once(bot, model):
    for n in range(20):
        bot.say(f"@stream_bot m{n}", ANN, GROUP)
    wait_for(lambda: "Noted." in bot.texts(GROUP))
    assert ask(bot, "@stream_bot hello", BO, GROUP) == "Noted."
    assert sum("too many" in text for text in bot.texts(GROUP)) == 1
    assert dumped(model.requests[0]).count("A guest") == 5


def test_long_text_is_split_within_the_limits_and_a_429_is_waited_out(bot, model):
    bot.gap = 0.5
    code = "\n".join(f"print({n})" for n in range(600))
    model.script(Answer(f"{FAMILY * 600}\n\n```py\n{code}\n```\n\n" + "**a** b " * 150 + "\n\nEnd."))
    bot.say("Go.")
    wait_for(lambda: "End." in "".join(bot.texts()))
    assert sum(regex.findall(r"\X", text).count(FAMILY) for text in bot.texts()) == 600
    as_code = [
        each["text"].encode("utf-16-le")[e["offset"] * 2 : (e["offset"] + e["length"]) * 2].decode("utf-16-le")
        for each in bot.sent
        for e in each["entities"]
        if e["type"] == "pre"
    ]
    assert "\n".join(as_code) == code
    assert sum(e["type"] == "bold" for each in bot.sent for e in each["entities"]) == 150


@given(
    st.lists(st.sampled_from(["word ", "\n", "\n\n", "\n```\n", FAMILY, "汉字。", "- ", "x" * 70, "**"]), max_size=120)
)
@settings(max_examples=150)
def test_a_split_loses_nothing_and_keeps_to_its_limits(pieces):
    parts = styled_text.split(whole := styled_text.rendered(text := "".join(pieces)), 60, 3)
    assert all(0 < units(part.text) <= 60 and len(part.spans) <= 3 for part in parts)
    assert "".join("".join(part.text for part in parts).split()) == "".join(whole.text.split())
    assert sum(part.text.count(FAMILY) for part in parts) == whole.text.count(FAMILY) <= text.count(FAMILY)


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        *((each, each) for each in ("echo $HOME/$USER", "a || b || c", "` <div>kept</div>\n\n<name> `")),
        ("    if a < b:", "if a < b:"),
        ("- a\n  1. b\n\n     ~~~\n     x<y\n     ~~~", "• a\n  1. b\nx<y"),
        ("|a|b|\n|-|-|\n|[me](mailto:a@b.c)|2|", "a | b\nme (mailto:a@b.c) | 2"),
    ],
)
def test_rendering_keeps_the_text(markdown, shown):
    assert styled_text.rendered(markdown).text == shown


@pytest.mark.parametrize(
    ("point", "sends", "marks"),
    [
        ("before:message", 1, ["begun", "sent"]),
        ("after:message", 1, ["begun", "sent"]),
        ("after:reply", 1, ["begun", "sent"]),
        ("after:delivery", 1, ["begun", "repeated", "sent"]),
        ("sending", 2, ["begun", "repeated", "sent"]),
    ],
)
def test_after_a_kill_it_is_stored_once_and_answered_and_a_send_in_doubt_is_marked(bot, life, point, sends, marks):
    resident = life.serve_until(point if ":" in point else "after:recovery")
    bot.faults.extend([life.kill] * (point == "sending"))
    bot.say("Hello.")
    assert resident.wait(20) == -signal.SIGKILL
    life.run("start")
    wait_for(lambda: [entry["body"]["state"] for entry in life.entries("delivery")] == marks, 20)
    assert life.texts("message") == ["Hello."]
    assert bot.texts() == ["Noted."] * sends
    assert ("sent once more" in life.run("log")) == ("repeated" in marks)
    life.run("verify")


def test_a_send_in_doubt_is_repeated_once_and_a_refused_one_blocks_nothing(bot, life):
    for faults, state, told in ((["cut"] * 2, "unknown", "may or may not"), ([(403, "blocked")], "refused", "blocked")):
        bot.faults.extend(faults)
        bot.say("Hello.")
        wait_for(lambda state=state: state in dumped(life.texts("delivery")), 20)
        assert told in life.attempt("say", "Well?").stderr
    assert ask(bot, "Again.") == "Noted."
    assert bot.texts() == ["Noted."] * 3


def test_ids_that_start_again_and_a_group_that_moves(bot, life, model):
    ask(bot, "@stream_bot I am wombat99.", ANN, GROUP)
    taken(bot)
    polls = itertools.count()
    bot.on_fetch = lambda _: next(polls)
    wait_for(lambda: repr(polls) >= "count(2)")
    bot.update_ids = itertools.count(5)
    bot.moved = {GROUP: -1009}
    bot.say("@stream_bot moving?", ANN, GROUP)
    wait_for(lambda: bot.texts(-1009))
    ask(bot, "@stream_bot still there?", ANN, -1009)
    assert "wombat99" in dumped(model.requests[-1])


def test_a_bad_token_or_an_outage_shows_and_mends(life, model, telegram):
    connect(life, model, telegram, token="123456:wrong-wrong-wrong-1")
    wait_for(lambda: "refused the token" in life.run("status"))
    done = life.attempt("doctor")
    assert done.returncode == 1
    assert "refused the token" in done.stdout
    assert "wrong-wrong" not in done.stdout
    telegram.down = True
    connect(life, model, telegram)
    wait_for(lambda: "Bad Gateway" in life.run("status"))
    assert life.say("Still here?").text == "Noted."
    telegram.down = False
    assert ask(telegram, "Hello.") == "Noted."
    assert "connected" in life.run("status")


def test_set_up_keeps_the_mode_of_the_config(life, model, telegram):
    life.configure(model, top=f'# Mine.\n[channels.telegram]\nbase_url = "{telegram.url}"')
    (config := life.path / "config.toml").chmod(0o640)
    before = config.stat().st_ino
    with Terminal(life, "setup", "telegram") as terminal:
        terminal.answer("BOT_TOKEN:", TOKEN)
        assert terminal.status() == 0
    assert config.stat().st_ino != before, "it was not written"
    assert config.stat().st_mode & 0o777 == 0o640
    assert config.read_text().startswith("# Mine.")
