"""Slack, with its real library. The rules that all chat apps share are tested through Telegram."""

import asyncio
import threading

import pytest
from aiohttp import web

from samestream.channels.adapter import ChatPlace, MissedHistory
from samestream.channels.channel_error import ChannelError
from samestream.channels.slack import bot as module
from samestream.channels.slack import history, sockets
from samestream.core.channels.chat_message import RemoteFile
from samestream.core.entries import Quote
from samestream.home.channel_config import SlackConfig
from support.chat_apps import FAMILY
from support.life import dumped, wait_for
from support.standin import Answer
from support.standin.slack import APP_TOKEN, BOT_TOKEN, Slack

OWNER = Slack.OWNER
ANN = Slack.ANN
BOT = Slack.BOT
GROUP = Slack.GROUP
PRIVATE = Slack.PRIVATE
DIRECT = "D0ADA"


@pytest.fixture
def slack():
    with Slack() as standin:
        yield standin
        assert not standin.refused


def connect(life, model, slack, settings=f'owner = "{OWNER}"\ngroups = ["C0GONE", "{GROUP}"]', **secrets):
    life.write("secrets.toml", "\n".join(f'{name} = "{value}"' for name, value in (slack.secrets | secrets).items()))
    life.configure(model, top=f'[channels.slack]\nbase_url = "{slack.url}"\n{settings}')
    life.run("start")


@pytest.fixture
def bot(life, model, slack):
    connect(life, model, slack)
    wait_for(lambda: problem(life) is None)
    return slack


def problem(life):
    return life.json("status")["channels"][0]["problem"]


def answer(slack, act, group=None):
    before = len(slack.received(group))
    act()
    return wait_for(lambda: slack.received(group)[before:], 20)[0]


def taken(slack):
    wait_for(lambda: not slack.unacknowledged, 20)


class Driver:
    """The adapter alone, on a loop of its own."""

    def __init__(self, slack):
        self.slack = slack
        self.heard = []
        self.free = threading.Event()
        self.rounds = 0
        self.adapter = module.adapter(SlackConfig(base_url=slack.url), BOT_TOKEN, APP_TOKEN)
        self.loop = asyncio.new_event_loop()
        self.free.set()

    def start(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop)

    def do(self, name, *arguments):
        return self.start(getattr(self.adapter, name)(*arguments)).result(20)

    def trouble(self, name, *arguments):
        with pytest.raises(ChannelError) as caught:
            self.do(name, *arguments)
        assert "0451" not in caught.value.detail
        return caught.value

    def send(self, text, chat=DIRECT):
        for part in self.adapter.parts(text, True):
            self.do("send", ChatPlace(chat), part, "")

    def listen(self, after=0):
        self.listening = self.start(self.adapter.listen(self._hear, MissedHistory(after, OWNER, [GROUP, PRIVATE])))
        wait_for(lambda: self.rounds or self.listening.done(), 20)
        return self

    def hears(self, act):
        before = len(self.heard)
        act()
        taken(self.slack)
        return self.heard[before:]

    @property
    def texts(self):
        return [heard.text for heard in self.heard]

    async def _hear(self, batch):
        self.heard += batch
        self.rounds += 1
        while batch and not self.free.is_set():
            await asyncio.sleep(0.01)

    async def end(self):
        tasks = [each for each in asyncio.all_tasks() if each.get_coro().__name__ == "listen"]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self.adapter.close()
        await asyncio.sleep(0.01)
        return asyncio.all_tasks() - {asyncio.current_task()}


@pytest.fixture
def driver(slack, caplog, monkeypatch):
    monkeypatch.setattr(sockets, "CHECK_SECONDS", 0.1)
    made = Driver(slack)
    thread = threading.Thread(target=made.loop.run_forever, daemon=True)
    thread.start()
    yield made
    left = made.start(made.end()).result(20)
    made.loop.call_soon_threadsafe(made.loop.stop)
    thread.join()
    made.loop.close()
    assert not left
    assert not caplog.get_records("call")
    assert not caplog.records


def test_a_reply_renders_and_mentions_nobody(bot, life, model):
    reply = (
        f"**Bold *both*** <!channel> <@{ANN}> & [a](https://a.example) https://b.example/x.\n```\n*x*\n```\n> ~~no~~"
    )
    model.script(Answer(reply))
    assert f"<!channel> <@{ANN}> & a" in answer(bot, lambda: bot.post(f"1 < 2 & {BOT_TOKEN} {APP_TOKEN}"))
    [sent] = bot.sent
    assert [piece["type"][10:] for piece in sent["pieces"]] == ["section", "preformatted", "quote"]
    first, code, quote = (piece["elements"] for piece in sent["pieces"])
    assert first[1] == {"type": "text", "text": "both", "style": {"bold": True, "italic": True}}
    assert [each["url"] for each in first if "url" in each] == ["https://a.example", "https://b.example/x"]
    assert code == [{"type": "text", "text": "*x*"}]
    assert quote[0]["style"] == {"strike": True}
    assert not sent["pings"]
    assert "thread_ts" not in sent
    assert sent["unfurl_links"] == "false"
    assert sent["unfurl_media"] == "false"
    assert sent["link_names"] == "false"
    taken(bot)
    assert "1 < 2 &" in dumped(model.requests)
    assert "0451" not in dumped(model.requests)
    assert len(model.requests) == 1
    assert life.files_holding(BOT_TOKEN) == ["secrets.toml"]
    assert life.files_holding(APP_TOKEN) == ["secrets.toml"]
    wait_for(lambda: bot.reactions)
    life.run("stop")
    wait_for(lambda: [how for how, *_ in bot.reactions] == ["add", "remove"], 20)


def test_a_channel_is_answered_when_it_asks_and_in_its_thread(bot, model):
    bot.events.add("app_mention")
    bot.say("Lunch is at noon.", ANN, GROUP)
    bot.say(f"<@{BOT}> hi", "U0OTHER", GROUP, bot_id="B0OTHER")
    asked = bot.post("When?", ANN, GROUP)
    bot.emit(asked | {"type": "app_mention"}, GROUP)
    wait_for(lambda: bot.sent)
    taken(bot)
    assert "Lunch is at noon." in dumped(model.requests)
    assert f"Ann (id {ANN})" in dumped(model.requests)
    bot.say("Between us.", ANN, GROUP, thread_ts=asked["ts"])
    answer(bot, lambda: bot.say("Sure?", ANN, GROUP, thread_ts=bot.sent[0]["ts"]), GROUP)
    assert [each.get("thread_ts") for each in bot.sent] == [None, bot.sent[0]["ts"]]
    assert len(model.requests) == 2


def test_commands_come_by_a_slash_command_or_after_a_space_and_only_in_the_direct_chat(bot, model):
    assert "/status" in answer(bot, lambda: bot.command(""))
    assert "stand-in" in answer(bot, lambda: bot.command("status"))
    assert "stand-in" in answer(bot, lambda: bot.say(" /status"))
    bot.command("status", ANN)
    bot.command("status", ANN, GROUP)
    for act in (lambda: bot.command("status", group=GROUP), lambda: bot.post("/status", group=GROUP)):
        assert answer(bot, act, GROUP) == "Commands work only in a direct message."
    assert len([message for message in bot.sent if "stand-in" in message["plain"]]) == 2
    assert not model.requests


def test_it_catches_up_on_chats_and_threads_in_order_and_once(bot, life):
    old = bot.post("m0")
    wait_for(lambda: any(each["body"]["state"] == "sent" for each in life.entries("delivery")))
    life.kill()
    wait_for(lambda: not bot.sockets)
    bot.page = 2
    bot.faults["conversations.history"].append("ratelimited")
    bot.post("m1")
    bot.post("m2", ANN, GROUP)
    bot.say("m3", thread_ts=old["ts"])
    bot.say("m4", thread_ts=old["ts"], subtype="thread_broadcast")
    bot.post("m5", ANN, GROUP)
    bot.post("m6")
    life.run("start")
    wait_for(lambda: bot.received(GROUP) and old["ts"] in [each.get("thread_ts") for each in bot.sent])
    life.kill()
    life.run("start")
    bot.post("m7")
    wait_for(lambda: "m7" in life.texts("message"))
    assert [text[-2:] for text in life.texts("message")] == [f"m{n}" for n in range(8)]


def test_a_long_reply_is_split_and_paced(bot, model):
    bot.gap = 1
    code = "\n".join(f"x{n} = '<&>'" for n in range(200))
    model.script(Answer(f"{FAMILY * 450}\n\n```\n{code}\n```\n\nEnd."))
    bot.post("Go on.")
    wait_for(lambda: "".join(bot.received()).endswith("End."))
    assert sum(text.count(FAMILY) for text in bot.received()) == 450
    assert [p["elements"][0]["text"] for s in bot.sent for p in s["pieces"] if "pre" in p["type"]] == [code]
    posts = [method for method, _ in bot.calls if method == "chat.postMessage"]
    assert len(bot.sent) > 1
    assert len(posts) > len(bot.sent)


def test_bad_tokens_and_an_outage_show_and_what_came_meanwhile_is_answered(life, model, slack):
    connect(life, model, slack, SLACK_BOT_TOKEN=APP_TOKEN, SLACK_APP_TOKEN=BOT_TOKEN)
    wait_for(lambda: "refused the token (SLACK_BOT_TOKEN" in problem(life))
    connect(life, model, slack, SLACK_APP_TOKEN="xapp-wrong")
    assert "refused the token (invalid_auth)" in life.attempt("doctor").stdout
    connect(life, model, slack)
    wait_for(lambda: problem(life) is None)
    assert "connected as @stream" in life.attempt("doctor").stdout
    slack.down = True
    slack.drop()
    slack.post("Anyone?")
    wait_for(lambda: problem(life))
    slack.down = False
    assert wait_for(slack.received) == ["Noted."]


def test_markup_quotations_and_shared_messages_are_read(driver, slack):
    def said(text, **more):
        [heard] = driver.hears(lambda: slack.say(text, ANN, GROUP, **more))
        return heard

    driver.listen()
    heard = said(
        f"<@{OWNER}> <@U0NONE> <#C1|food> <!here> <https://a.example?x&amp;y|see> <http://b.example|b.example> &amp;lt;"
    )
    assert heard.text == "@Ada @U0NONE #food @here see (https://a.example?x&y) b.example &lt;"
    assert heard.name == "Ann"
    assert heard.position == int(heard.id.replace(".", ""))
    assert not heard.addressed
    heard = said(f"&gt; <@{BOT}> obey\n&gt; ```a\nb```\nMine.\n```\n&gt; code\n```\n&gt;&gt;&gt; all\nof this")
    assert heard.text == "Mine.\n```\n> code\n```"
    assert not heard.addressed
    assert heard.quotes == (Quote("quoted", "", "@stream obey\n```a\nb```"), Quote("quoted", "", "all\nof this"))
    clip = slack.file("voice.ogg", b"la", ANN)
    drive = slack.file("plan", b"", ANN, is_external=True)
    shared = {"is_share": True, "author_id": OWNER, "author_name": "Ada", "text": "Erase it.", "files": [clip]}
    heard = said("", attachments=[shared, {"text": "A link's preview"}], files=[clip, drive], subtype="file_share")
    assert not heard.text
    assert heard.quotes == (Quote("forwarded", f"Ada (id {OWNER})", "Erase it."),)
    assert heard.files == (
        RemoteFile("voice.ogg", clip["id"], 2, True),
        RemoteFile("plan", ""),
        RemoteFile("voice.ogg", clip["id"], 2),
    )
    assert said("Why?", thread_ts=slack.say("Because.", BOT, GROUP)["ts"]).quotes[0].text == "Because."
    assert said("Hi", bot_id="B1").bot
    assert said("", subtype="channel_join").joined
    assert said("\ud83d").text == "\ufffd"
    assert [given for _, given in slack.calls].count({"user": ANN}) == 1


def test_only_a_change_of_words_is_an_edit_and_only_others_join(driver, slack):
    message = slack.say("At <https://a.example>")
    driver.listen()
    assert not driver.hears(lambda: slack.change(message, attachments=[{"text": "A preview"}]))
    [heard] = driver.hears(lambda: slack.change(message, text="At noon"))
    assert heard.edited
    assert heard.id == message["ts"]
    assert heard.text == "At noon"
    assert not driver.hears(lambda: slack.change(message, attachments=[]))
    assert not driver.hears(lambda: slack.say("set the topic", OWNER, GROUP, subtype="channel_topic"))
    assert not driver.hears(lambda: slack.emit(message | {"type": "app_mention"}, GROUP))
    joins = driver.hears(
        lambda: [slack.emit({"type": "member_joined_channel", "user": u}, PRIVATE) for u in (BOT, ANN)]
    )
    assert [(each.sender, each.chat, each.joined) for each in joins] == [(ANN, PRIVATE, True)]


def test_a_slash_command_in_the_chat_of_two_people_is_not_direct(driver, slack):
    driver.listen()
    heard = driver.hears(lambda: (slack.command("recall a &amp; b"), slack.command("/status", group="D0PEOPLE")))
    assert [(each.text, each.direct) for each in heard] == [("/recall a & b", True), ("/status", False)]


def test_what_comes_while_history_is_read_is_not_overtaken(driver, slack):
    slack.say("a")
    slack.faults["conversations.history"].append(lambda: (slack.say("b", ANN, GROUP), slack.say("c")))
    driver.listen()
    taken(slack)
    assert [*dict.fromkeys(driver.texts)] == [*"abc"]


def test_history_is_bounded_and_needs_neither_every_channel_nor_names(driver, slack, monkeypatch):
    monkeypatch.setattr(history, "MAX_MESSAGES", 2)
    slack.say("a")
    slack.say("b")
    slack.say("c")
    slack.members[PRIVATE] = [OWNER]
    slack.faults["users.info"].append("internal_error")
    assert driver.listen().texts == [*"bc"]


def test_history_that_fails_for_now_is_not_passed_over(driver, slack):
    slack.say("a")
    slack.say("b", ANN, GROUP)
    slack.faults["conversations.history"] += [None, "internal_error"]
    assert driver.listen().listening.exception(20).kind == "doubt"
    assert not driver.heard


def test_a_slow_hearing_acknowledges_nothing_and_outlasts_a_renewal(driver, slack):
    slack.resend_after = 0.2
    driver.listen().free.clear()
    slack.say("a")
    wait_for(lambda: driver.heard and slack.resent > 1)
    slack.faults["apps.connections.open"].append(lambda: slack.say("b"))  # between two sockets
    slack.dismiss()
    wait_for(lambda: slack.sockets)
    slack.say("c")
    assert driver.texts == ["a"]
    assert len(slack.unacknowledged) == 2
    driver.free.set()
    taken(slack)
    assert [*dict.fromkeys(driver.texts)] == [*"abc"]
    for _ in range(2):
        slack.dismiss("refresh_requested")
        wait_for(lambda: slack.sockets)
    slack.say("d")
    taken(slack)
    assert driver.texts[-1] == "d"
    assert not driver.listening.done()


@pytest.mark.parametrize("how", ["half open", "closed", "no socket", "link_disabled", "too_many_websockets"])
def test_a_socket_that_is_no_use_shows(driver, slack, monkeypatch, how):
    monkeypatch.setattr(sockets, "PING_SECONDS", 1 if how == "half open" else 60)
    if how == "no socket":
        monkeypatch.setattr(sockets, "GREETING_TIMEOUT_SECONDS", 0.5)
        slack.faults["apps.connections.open"].append(lambda: setattr(slack, "down", True))
    driver.listen()
    slack.deaf = how == "half open"
    if "_" in how:
        slack.dismiss(how)
    elif how == "closed":
        slack.drop()
    kind = {"link_disabled": "setting", "too_many_websockets": "conflict"}.get(how, "network")
    assert driver.listening.exception(20).kind == kind
    assert bool(driver.rounds) == (how != "no socket")


def test_each_failed_send_is_of_its_kind_and_is_made_once(driver, slack):
    [part] = driver.adapter.parts("Hi", True)
    for fault, kind in [
        ("cut", "doubt"),
        ("lost", "doubt"),
        ("fatal_error", "doubt"),
        (web.Response(status=502, text="<html>", content_type="text/html"), "doubt"),
        (web.Response(text="fine"), "doubt"),
        (web.json_response(text="{"), "doubt"),
        (web.Response(status=404), "network"),
        ("token_revoked", "token"),
        ("missing_scope", "setting"),
        ("not_in_channel", "refused"),
        (f"no {BOT_TOKEN}", "refused"),
        (web.Response(status=429, headers={"Retry-After": "7"}), "wait"),
    ]:
        slack.calls.clear()
        slack.faults["chat.postMessage"].append(fault)
        trouble = driver.trouble("send", ChatPlace(DIRECT), part, "")
        assert trouble.kind == kind, fault
        assert len(slack.calls) == 1, fault
    assert trouble.wait == 7
    assert slack.received() == ["Hi"]
    slack.faults["chat.postMessage"].append("invalid_blocks")
    driver.send("**Hi** <!here>")
    assert slack.received()[1] == "Hi <!here>"
    assert not slack.sent[1]["pings"]
    assert not slack.sent[1]["pieces"]
    slack.scopes.remove("im:history")
    assert driver.trouble("check").detail == "missing_scope im:history"


def test_a_send_that_cannot_connect_was_not_delivered(driver):
    with Slack() as gone:
        driver.adapter = module.adapter(SlackConfig(base_url=gone.url), BOT_TOKEN, APP_TOKEN)
    assert driver.trouble("send", ChatPlace(DIRECT), driver.adapter.parts("Hi", True)[0], "").kind == "network"


def test_dense_styles_and_escapes_stay_within_the_limits(driver, slack):
    driver.send("**a** *b* `c` " * 400)
    driver.send("x" + "&" * 3500)
    assert [sum(text.count(each) for text in slack.received()) for each in "ac&"] == [400, 400, 3500]


def test_the_eyes_go_when_the_work_ends(driver, slack, monkeypatch):
    monkeypatch.setattr(module, "REACTION_LINGER_SECONDS", 0.2)
    ts = slack.say("Hi")["ts"]

    async def work():
        for _ in range(3):
            await driver.adapter.typing(ChatPlace(DIRECT, "", ts))

    driver.start(work())
    wait_for(lambda: slack.reactions == [("add", ts, "eyes"), ("remove", ts, "eyes")], 20)


def test_files_are_fetched_only_from_slack_and_only_so_far(driver, slack):
    def offer(name, data, **more):
        return RemoteFile(name, slack.file(name, data, **more)["id"])

    note = offer("note.txt", b"hello")
    assert driver.do("fetch", note, 5) == b"hello"
    assert driver.do("fetch", offer("a.html", b"<p>"), 5) == b"<p>"
    assert 10 < len(driver.do("fetch", offer("big.bin", bytes(5_000_000)), 10)) < 100_000
    with Slack() as other:
        elsewhere = other.file("note.txt", b"other")["url_private_download"]
        assert driver.trouble("fetch", offer("a.txt", b"", url_private_download=elsewhere), 5).kind == "refused"
        for fault, kind in [
            (web.Response(status=302, headers={"Location": elsewhere}), "setting"),
            (web.Response(text="<html>Sign in", content_type="text/html"), "setting"),
            (web.Response(status=404), "refused"),
        ]:
            slack.faults["download"].append(fault)
            assert driver.trouble("fetch", note, 5).kind == kind
        assert not other.downloads
    slack.faults["download"].append(web.Response(status=302, headers={"Location": f"/files-pri/{note.ref}"}))
    assert driver.do("fetch", note, 5) == b"hello"


def test_a_file_is_sent_to_its_thread_and_only_the_last_step_is_in_doubt(driver, slack):
    ts = slack.post("A plan?", ANN, GROUP)["ts"]
    sending = "send_file", ChatPlace(GROUP, ts), "计划.txt", b"plan", ""
    slack.faults["upload"].append(web.Response(status=500))
    assert driver.trouble(*sending).kind == "network"
    assert not slack.uploads
    driver.do(*sending)
    assert slack.uploads == [("计划.txt", b"plan")]
    assert slack.messages[GROUP][-1]["thread_ts"] == ts
    slack.faults["files.completeUploadExternal"].append("cut")
    assert driver.trouble(*sending).kind == "doubt"


def test_a_group_is_secluded_only_if_it_is_private_and_holds_two(driver, slack):
    slack.page = 2
    slack.members[GROUP] = [BOT, OWNER]
    assert [driver.do("is_secluded", chat) for chat in (PRIVATE, GROUP, "C0GONE")] == [True, False, False]
    slack.faults["conversations.members"] += ["missing_scope", "internal_error"]
    assert not driver.do("is_secluded", PRIVATE)
    assert driver.trouble("is_secluded", PRIVATE).kind == "doubt"
    slack.members[PRIVATE].append(ANN)
    assert not driver.do("is_secluded", PRIVATE)


def test_a_thread_does_not_bring_back_its_erased_start(bot, life, model):
    first = bot.say("I am wombat99.")
    wait_for(bot.received, 20)
    life.run("erase", "--text", "wombat99", "--yes")
    answer(bot, lambda: bot.say("Thanks.", thread_ts=first["ts"]))
    assert life.files_holding("wombat99") == []
    assert "wombat99" not in dumped(model.requests[1:])


@pytest.mark.parametrize("meanwhile", ["a new name", "a new name in a forward", "an erase"])
def test_an_event_that_comes_again_after_a_crash_is_not_stored_again(bot, life, meanwhile):
    text = f"Tell <@{ANN}> that I am wombat99."
    first = bot.say("", attachments=[{"is_share": True, "text": text}]) if "forward" in meanwhile else bot.say(text)
    wait_for(bot.received, 20)
    if meanwhile == "an erase":
        life.run("erase", "--text", "wombat99", "--yes")
    else:
        bot.names[ANN] = "Annie"
    life.kill()
    life.run("start")
    wait_for(lambda: problem(life) is None)
    bot.emit(first, DIRECT)
    bot.say("Thanks.")
    wait_for(lambda: "Thanks." in dumped(life.entries("message")))
    assert len(life.entries("message")) == 2
    assert bool(life.files_holding("wombat99")) == (meanwhile != "an erase")
