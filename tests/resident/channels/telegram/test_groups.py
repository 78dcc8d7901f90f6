"""The rules for groups that all chat apps share, tested through Telegram."""

import itertools
import threading

import pytest

from support.chat_apps import echo
from support.life import dumped, wait_for
from support.standin import Answer, Fault
from support.standin.telegram import ANN, BO, BOT, OWNER
from support.telegram_chats import GROUP, OTHER, ask, connect, taken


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
    hold = threading.Event()
    model.script(Answer("First.", hold=hold))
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
    hold = threading.Event()
    model.script(Answer("It is zq7741xk.", hold=hold))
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
    if how == "private":
        model.script(Answer(calls=[("read", {"path": "silt/private/code.md"})]))
    hold = threading.Event()
    model.script(Answer("It is [here](workspace/zq7741xk).", hold=hold))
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
    seen = dumped(model.requests[-1])
    assert "It rains." in seen
    assert "wombat99" not in seen
    assert life.files_holding("wombat99") == []


def test_words_erased_while_a_file_is_fetched_are_not_overheard_with_it(bot, life, model):
    first = bot.say("I am wombat99.", ANN, GROUP)
    ask(bot, "@stream_bot Hello.", ANN, GROUP)
    life.rested()
    bot.files["a"] = b"Bees."
    bot.on_download = lambda: life.run("erase", "--text", "wombat99", "--yes")
    bot.edit(first, "I am wombat99!")
    bot.say("It rains.", ANN, GROUP)
    ask(bot, "@stream_bot Read this.", chat=GROUP, document={"file_id": "a", "file_name": "a.txt"})
    assert "It rains." in dumped(model.requests[-1])
    assert life.files_holding("wombat99") == []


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


@pytest.mark.parametrize("how", ["a third member", "public"])
def test_a_group_that_others_can_already_read_is_not_the_owners_own(life, model, telegram, how):
    if how == "public":
        telegram.public.add(GROUP)
    else:
        telegram.members.update({GROUP: 3})
    connect(life, model, telegram, f"owner = 11\nown_groups = [{GROUP}]")
    life.say("My locker code is zq7741xk.")
    ask(telegram, "@stream_bot what is it?", chat=GROUP)
    assert "zq7741xk" not in dumped(model.requests[1:])


def test_a_guest_who_floods_is_told_once(bot, model):
    for n in range(20):
        bot.say(f"@stream_bot m{n}", ANN, GROUP)
    wait_for(lambda: "Noted." in bot.texts(GROUP))
    assert ask(bot, "@stream_bot hello", BO, GROUP) == "Noted."
    assert len([text for text in bot.texts(GROUP) if "too many" in text]) == 1
    assert dumped(model.requests[0]).count("A guest") == 5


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
