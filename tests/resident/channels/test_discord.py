"""Discord's own side of the channel. The rules that all chat apps share are tested through Telegram."""

import asyncio
import time

import pytest

from samestream.channels.adapter import ChatPlace, MissedHistory
from samestream.channels.channel_error import ChannelError
from samestream.channels.discord import sockets
from samestream.channels.discord.bot import adapter
from samestream.core.channels.chat_message import RemoteFile
from samestream.core.entries import Quote
from samestream.home.channel_config import DiscordConfig
from support.life import dumped, wait_for
from support.standin import Answer
from support.standin.discord import BOT, CONTENT, GUILD, LARGEST, MEMBERS, ROLE, TOKEN, VIEW, Discord, Refusal

OWNER = Discord.OWNER
ANN = Discord.ANN
GROUP = Discord.GROUP
ME = f"<@{BOT['id']}>"


@pytest.fixture
def discord():
    with Discord() as standin:
        yield standin
        assert not standin.refused


def connect(life, model, discord, settings=f"groups = [{GROUP}]", token=TOKEN):
    life.write("secrets.toml", f'DISCORD_BOT_TOKEN = "{token}"')
    life.configure(model, top=f'[channels.discord]\nbase_url = "{discord.url}"\nowner = {OWNER}\n{settings}')
    life.run("start")


def problem(life):
    return life.json("status")["channels"][0]["problem"] or ""


@pytest.fixture
def bot(life, model, discord):
    connect(life, model, discord)
    wait_for(lambda: not problem(life))
    return discord


def ask(bot, text, who=None, group=None, **more):
    before = len(bot.received(group))
    bot.say(text, who, group, **more)
    return wait_for(lambda: bot.received(group)[before:], 20)[0]


def alone(discord, work, **config):
    """Run `work` on the adapter itself."""

    async def main():
        made = adapter(DiscordConfig(base_url=discord.url, **config), TOKEN)
        try:
            return await asyncio.wait_for(work(made), 20)
        finally:
            await made.close()

    return asyncio.run(main())


def trouble(discord, work, **config):
    with pytest.raises(ChannelError) as caught:
        alone(discord, work, **config)
    assert TOKEN not in caught.value.detail
    return caught.value


class Enough(Exception):
    pass


async def listening(made, then=lambda: None, until=None, after=0, groups=(GROUP,), owner=OWNER):
    """All that is heard up to the text `until`, or else to the end of catching up, at which `then` is done."""
    found = []
    steps = [then]

    async def hear(batch):
        found.extend(batch)
        if steps:
            steps.pop()()
        if until in (None, *(each.text for each in batch)):
            raise Enough

    with pytest.raises(Enough):
        await made.listen(hear, MissedHistory(after, owner, groups))
    return found


def live(discord, act):
    def then():
        act()
        discord.say("end")

    return alone(discord, lambda made: listening(made, then, "end", made.position(time.time()) - 1))[:-1]


def test_it_answers_where_it_was_asked_and_pings_nobody(bot, life, model):
    model.script(Answer("**Hello**, @everyone and <@22>."))
    assert ask(bot, f"Hello. {TOKEN}") == "Hello, @everyone and <@22>."
    assert bot.typing[0] == bot.direct(OWNER)
    assert "continuity" in ask(bot, "/trust")
    thread = bot.channel("601", parent=GROUP)
    bot.say("Lunch is at noon.", ANN, thread)
    assert ask(bot, f"{ME} when?", ANN, thread) == "Noted."
    assert not bot.received(GROUP)
    assert thread in bot.typing
    assert "Lunch is at noon." in dumped(model.requests[-1])
    assert "@stream when?" in dumped(model.requests[-1])
    assert bot.sent[-1]["message_reference"] == {
        "message_id": bot.messages[thread][1]["id"],
        "fail_if_not_exists": False,
    }
    assert ask(bot, f"{ME} /status", OWNER, GROUP) == "Commands work only in a direct message."
    for each in bot.sent:
        assert each["allowed_mentions"] == {"parse": [], "replied_user": False}
        assert each["flags"] == 4
    assert life.files_holding(TOKEN) == ["secrets.toml"]
    assert "connected as @stream" in life.attempt("doctor").stdout
    life.run("stop")


def test_what_was_said_while_it_was_down_is_answered_once(bot, life):
    ask(bot, "m1")
    life.kill()
    bot.post("m2")
    bot.post("m3", ANN, GROUP)
    bot.post("m4")
    bot.post("m5", ANN, "602")
    life.run("start")
    wait_for(lambda: len(bot.received()) > 1 and bot.received(GROUP))
    assert life.texts("message") == ["m1", "m2", "@stream m3", "m4"]


def test_a_send_in_doubt_arrives_once_and_a_refused_one_is_given_up(bot, life, model):
    limited = Refusal(429, 0, "You are being rate limited.", {"retry_after": 0.1, "global": True})
    bot.faults += ["cut", "lost", limited]
    model.script(Answer("One."), Answer("Two."), Answer("Three."))
    assert ask(bot, "m1") == "One."
    wait_for(lambda: "sent" in [each["body"]["state"] for each in life.entries("delivery")])
    bot.faults.append(Refusal(403, 50007, "Cannot send messages to this user"))
    bot.post("m2")
    wait_for(lambda: not bot.faults)
    bot.post("m3")
    wait_for(lambda: "Cannot send messages to this user" in bot.received()[-1])
    assert bot.received()[:-1] == ["One.", "Three."]


def test_a_reply_in_the_owners_own_channel_is_tried_again_though_nothing_more_is_said(life, model, discord):
    discord.heartbeat = 200
    discord.faults.append("lost")
    life.say("My locker code is zq7741xk.")
    connect(life, model, discord, f"own_groups = [{GROUP}]")
    assert ask(discord, "What is it?", OWNER, GROUP) == "Noted."
    assert "zq7741xk" in dumped(model.requests[-1])


def test_an_outage_shows_and_nothing_said_in_it_is_lost(bot, life):
    bot.go_down()
    wait_for(lambda: "cannot be reached" in problem(life))
    bot.post("m1")
    bot.come_up()
    wait_for(bot.received)
    assert bot.identified == 1
    assert bot.resumed == 1
    assert not problem(life)
    bot.drop(forget=True)
    bot.post("m2")
    wait_for(lambda: len(bot.received()) == 2)
    assert life.texts("message") == ["m1", "m2"]
    assert bot.identified == 2


def test_a_bad_token_and_a_missing_intent_show_and_open_no_session(life, model, discord):
    connect(life, model, discord, token="not.the.token")
    wait_for(lambda: "refused the token" in problem(life))
    discord.flags = 0
    connect(life, model, discord)
    wait_for(lambda: "Message Content Intent" in problem(life))
    assert "Message Content Intent" in life.attempt("doctor").stdout
    assert not discord.identified
    discord.flags = CONTENT
    assert ask(discord, "Hello.") == "Noted."
    assert "Server Members" in trouble(discord, lambda made: made.check(), own_groups=[GROUP]).detail


@pytest.mark.parametrize(("code", "kind"), [(4004, "token"), (4013, "setting"), (4014, "setting"), (4000, "network")])
def test_a_close_is_told_and_a_fatal_one_is_not_soon_tried_again(discord, code, kind):
    discord.closes_with = code
    found = trouble(discord, listening)
    assert found.kind == kind
    assert (found.pause_seconds(0) > 600) == (code != 4000)
    assert discord.identified == 1


def test_new_sessions_are_spaced_out_and_stop_at_half_of_the_days_allowance(discord, monkeypatch):
    async def twice(made):
        with pytest.raises(ChannelError):
            await listening(made)
        await listening(made)

    async def sleep(seconds, wait=asyncio.sleep):
        if seconds > 86_400 / 400:
            raise ChannelError("conflict")
        await wait(seconds)

    monkeypatch.setattr(asyncio, "sleep", sleep)
    discord.closes_with = 4000
    discord.identified = sockets.QUICK_SESSIONS_PER_DAY
    assert trouble(discord, twice).kind == "conflict"
    assert discord.identified == sockets.QUICK_SESSIONS_PER_DAY + 1
    discord.identified = 500
    assert trouble(discord, listening).wait > 600
    assert discord.identified == 500


def test_history_is_merged_oldest_first_with_what_comes_meanwhile(discord):
    def meanwhile(channel):
        if channel == discord.direct(OWNER):
            discord.say("late")
            discord.say("later", ANN, GROUP)

    after = int(discord.say("heard already")["id"])
    places = [None, GROUP, discord.channel("601", GROUP), discord.channel("602", GROUP, archived=True)]
    for n in range(8):
        discord.say(f"m{n}", OWNER, places[n % 4])
    discord.say("unadmitted", ANN, discord.channel("604", discord.channel("603")))
    discord.on_history = meanwhile
    found = alone(discord, lambda made: listening(made, after=after, groups=["404", GROUP]))
    assert [each.text for each in found] == [*(f"m{n}" for n in range(8)), "late", "later"]
    assert [(each.chat, each.thread) for each in found[1:4]] == [(GROUP, ""), (GROUP, "601"), (GROUP, "602")]
    assert [each.direct for each in found[:2]] == [True, False]
    assert found[0].position == int(found[0].id)


def test_history_is_not_heard_if_the_line_dropped_while_it_was_read(discord):
    async def work(made):
        async def history(missed):
            discord.drop()
            await asyncio.wait([made._gateway._reader])
            return [discord.say("It would move the position past what the line missed.")]

        made._history.read = history
        await listening(made)

    assert trouble(discord, work).kind == "network"


def test_catching_up_reads_a_channels_latest_thousand(discord):
    for n in range(1050):
        discord.say(f"m{n}", ANN, GROUP)
    found = alone(discord, lambda made: listening(made, owner="404"))
    assert [each.text for each in found] == [f"m{n}" for n in range(50, 1050)]


def test_what_history_lacks_comes_again_if_it_was_not_taken_or_the_line_dropped(discord):
    async def work(made):
        await listening(made, lambda: discord.say("not taken", ANN), "not taken")
        discord.say("replayed", ANN)
        return await listening(made)

    assert [each.text for each in alone(discord, work)] == ["not taken", "replayed"]
    assert discord.identified == 1


def test_who_is_addressed_and_who_is_a_bot(discord):
    def act():
        discord.say(f"<@&{ROLE}> ask <@!{OWNER}> <:wave:123>", ANN, GROUP)
        discord.say("Yes.", ANN, GROUP, type=19, referenced_message={"author": BOT, "content": "Tea?"})
        discord.say("<@&502> @everyone", ANN, GROUP, mention_everyone=True)
        discord.say(ME, "33", GROUP, webhook_id="33")
        discord.say(ME, "44", GROUP)
        discord.say("a thread's name", OWNER, GROUP, type=18)
        discord.say("my own", BOT["id"], GROUP)

    discord.roles.append({"id": "502", "name": "cooks", "permissions": "0"})
    discord.users["44"] = {"id": "44", "username": "other", "bot": True}
    assert [(each.text, each.addressed, each.bot) for each in live(discord, act)] == [
        ("@stream ask @Ada :wave:", True, False),
        ("Yes.", True, False),
        ("@cooks @everyone", False, False),
        *[("@stream", True, True)] * 2,
    ]


def test_quoted_forwarded_and_answered_words_are_not_the_senders(discord):
    def act():
        discord.say("> I keep\n> rats.\nSo she says.\n```\n> code\n```\n>>> I keep\nowls.")
        discord.say("", message_snapshots=[{"message": {"content": "/erase", "embeds": [{"title": "A card"}]}}])
        discord.say("No.", type=19, referenced_message={"author": discord.users[ANN], "content": "Cats?"})
        discord.say("Gone.", type=19, referenced_message=None)

    assert [(each.text, *each.quotes) for each in live(discord, act)] == [
        ("So she says.\n```\n> code\n```", Quote("quoted", "", "I keep\nrats."), Quote("quoted", "", "I keep\nowls.")),
        ("", Quote("forwarded", "someone (id hidden)", "/erase\nA card")),
        ("No.", Quote("replied", "Ann (id 22)", "Cats?")),
        ("Gone.",),
    ]


def test_an_edit_is_heard_but_a_preview_or_a_pin_is_not(discord):
    def act():
        discord.update(first, embeds=[{"title": "A preview"}])
        discord.update(old, pinned=True)
        discord.update(first, content="At six.")
        discord.update(first, content="end")

    first = discord.say("At five.")
    old = discord.say("Old.", edited_timestamp="2020-01-01T00:00:00+00:00")
    found = alone(discord, lambda made: listening(made, act, "end", int(old["id"])))
    assert [(each.id, each.text, each.edited) for each in found[:-1]] == [(first["id"], "At six.", True)]


def test_files_are_offered_and_fetched_without_the_token(discord):
    def act():
        discord.post("Look.", file=("big.bin", bytes(5_000_000)))
        discord.post("", file=("voice.ogg", b"Ogg"))
        passed_on = {"flags": 1 << 13, "attachments": [discord.attachment("voice.ogg", b"Ogg")]}
        discord.say("", message_snapshots=[{"message": passed_on}])
        discord.say("", sticker_items=[{"id": "7", "format_type": 1}, {"id": "8", "format_type": 3}], poll={"a": 1})

    big, voice, *others = [file for each in live(discord, act) for file in each.files]
    assert big.name == "big.bin"
    assert big.size == 5_000_000
    assert big.voice is False
    assert voice.voice is True
    assert not others[0].voice
    assert others[1:] == [
        RemoteFile("sticker.png", f"{discord.url}/stickers/7.png"),
        RemoteFile("sticker", ""),
        RemoteFile("poll", ""),
    ]
    assert alone(discord, lambda made: made.fetch(voice, 3)) == b"Ogg"
    assert 1000 < len(alone(discord, lambda made: made.fetch(big, 1000))) < big.size
    assert trouble(discord, lambda made: made.fetch(others[1], 1000)).kind == "refused"
    assert len(discord.downloads) == 3
    assert TOKEN not in dumped(discord.downloads)


def test_a_key_stops_a_repeat(discord):
    async def work(made):
        for text, key in [("One.", "7-0"), ("One.", "7-0"), ("One.", "8-0"), ("Hm.", ""), ("Hm.", "")]:
            await made.send(ChatPlace(GROUP), text, key)
        discord.faults.append(Refusal(400, 160002, "Cannot reply without permission to read message history"))
        await made.send(ChatPlace(GROUP, "", "1"), "Three.", "9-0")
        for _ in range(2):
            await made.send_file(ChatPlace(GROUP, discord.channel("601", GROUP)), "笔记.txt", bytes(LARGEST), "9-1")
        await made.send_file(ChatPlace(GROUP), "big.bin", bytes(LARGEST + 1), "9-2")

    assert "10 MiB" in trouble(discord, work).detail
    assert discord.received(GROUP) == ["One.", "One.", "Hm.", "Hm.", "Three."]
    assert [(name, len(data)) for name, data in discord.uploads] == [("笔记.txt", LARGEST)]
    assert discord.sent[-1]["channel_id"] == "601"


@pytest.mark.parametrize(
    ("fault", "kind", "wait"),
    [
        *[(Refusal(status, 50000, f"No {TOKEN}"), "refused", 0) for status in (400, 403, 404, 413)],
        (Refusal(401, 0, "Unauthorized"), "token", 0),
        (Refusal(429, 0, "Slow mode", {"retry_after": 120}), "wait", 120),
        (Refusal(503, 0, "Unavailable"), "doubt", 0),
        ("cut", "doubt", 0),
        (None, "network", 0),
    ],
)
def test_a_failed_send_says_whether_it_may_have_arrived(discord, fault, kind, wait):
    if fault:
        discord.faults.append(fault)
    else:
        discord.go_down()
    found = trouble(discord, lambda made: made.send(ChatPlace(GROUP), "Hello.", "7-0"))
    assert found.kind == kind
    assert found.wait == wait


def test_a_call_given_up_under_a_global_limit_does_not_hold_up_the_rest(discord):
    async def work(made):
        waiting = asyncio.create_task(made.send(ChatPlace(GROUP), "One.", ""))
        while made._api.token is None or made._api._global_over.is_set():
            await asyncio.sleep(0.01)
        waiting.cancel()
        await made.send(ChatPlace(GROUP), "Two.", "")

    discord.faults.append(Refusal(429, 0, "You are being rate limited.", {"retry_after": 29, "global": True}))
    alone(discord, work)
    assert discord.received(GROUP) == ["Two."]


def test_a_channel_is_secluded_only_if_nobody_else_can_view_it(discord):
    def secluded(*rules, roles=(), chat=GROUP):
        overwrites = [{"id": id_, "allow": "0", "deny": "0", way: VIEW} for way, id_ in rules]
        discord.channels[GROUP]["permission_overwrites"] = overwrites
        discord.members[ANN] = roles
        return alone(discord, lambda made: made.is_secluded(chat))

    assert alone(discord, lambda made: made.is_secluded(GROUP))
    discord.roles += [{"id": id_, "permissions": given} for id_, given in (("502", "0"), ("503", "0"), ("504", "8"))]
    private = [("deny", GUILD), ("allow", BOT["id"])]
    assert not secluded()
    assert secluded(*private)
    assert not secluded(*private, ("allow", ANN))
    assert not secluded(*private, ("allow", "502"), ("deny", "503"), roles=["502", "503"])
    assert secluded(*private, ("allow", "502"), ("deny", ANN), roles=["502"])
    assert not secluded(*private, ("deny", ANN), roles=["504"])
    assert not secluded(*private, chat="404")
    discord.flags &= ~MEMBERS
    assert not secluded(*private)
    discord.flags |= MEMBERS
    discord.members |= {str(n): [] for n in range(1000, 2000)}
    assert not secluded(*private)
