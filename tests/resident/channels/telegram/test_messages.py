"""The inbox that all chat apps share, tested through Telegram."""

import threading
import time

import pytest

import samples
from support.chat_apps import FAMILY
from support.life import dumped, wait_for
from support.sleep_answers import FILLER, dream, fact
from support.standin import Answer
from support.standin.telegram import ANN, BO, TOKEN
from support.telegram_chats import GROUP, ask, connect, taken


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
    notes = life.notes()
    for pets in ("owls", "rats", "cats"):
        assert f"I keep {pets}. [source: a message of " in notes[f"{pets}.md"]
    assert "[source: " not in notes["bees.md"]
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
