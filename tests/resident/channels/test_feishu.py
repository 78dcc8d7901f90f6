"""What is Feishu's own. The rules that all chat apps share are tested through Telegram."""

import asyncio
import json
import socket
import subprocess
import sys
import time

import pytest

from samestream.channels.adapter import ChatPlace, MissedHistory
from samestream.channels.channel_error import ChannelError
from samestream.channels.feishu import markup
from samestream.channels.feishu.bot import adapter
from samestream.core.channels.chat_message import RemoteFile
from samestream.core.entries import Quote
from samestream.home.channel_config import FeishuConfig
from support.chat_apps import FAMILY
from support.life import dumped, wait_for
from support.standin import Answer
from support.standin.feishu import APP, BOT, SECRET, TICKET, Feishu

OWNER = Feishu.OWNER
ANN = Feishu.ANN
GROUP = Feishu.GROUP
HERE = ChatPlace(GROUP)


@pytest.fixture
def feishu():
    with Feishu() as standin:
        yield standin
        assert not standin.refused


def connect(life, model, feishu, secret=SECRET):
    life.write("secrets.toml", f'FEISHU_APP_SECRET = "{secret}"\nFEISHU_APP_ID = "{APP}"')
    life.configure(model, top=f'[channels.feishu]\nbase_url = "{feishu.url}"\nowner = "{OWNER}"\ngroups = ["{GROUP}"]')
    life.run("start")


@pytest.fixture
def bot(life, model, feishu):
    connect(life, model, feishu)
    return feishu


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield lambda work: runner.run(asyncio.wait_for(work, 30))


@pytest.fixture
def alone(feishu, run):
    """The adapter, with no resident."""
    made = adapter(FeishuConfig(base_url=feishu.url), SECRET, APP)
    yield made
    run(made.close())


def problem(life):
    return life.json("status")["channels"][0]["problem"] or ""


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


async def listened(alone, hear, done):
    tasks = [asyncio.create_task(alone.listen(hear, MissedHistory(0, None, []))), asyncio.create_task(until(done))]
    try:
        for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@pytest.fixture
def heard(feishu, alone, run):
    """All that is waiting at the service."""

    def heard():
        async def hear(batch):
            found.update({each.id: each for each in batch})

        found = {}
        run(listened(alone, hear, lambda: not feishu.events))
        return list(found.values())

    return heard


@pytest.fixture
def trouble(run):
    def trouble(work):
        with pytest.raises(ChannelError) as caught:
            run(work)
        return caught.value

    return trouble


async def send(alone, text, place=HERE, key=""):
    for n, part in enumerate(alone.parts(text, True)):
        await alone.send(place, part, key and f"{key}-{n}")


def test_the_stand_in_suits_the_sdk_as_it_comes(feishu):
    program = f"""
from lark_channel import EventDispatcherHandler, ws
events = EventDispatcherHandler.builder("", "").register_p2_im_message_receive_v1(
    lambda data: print("said", len(data.event.message.content), flush=True)
)
ws.Client("{APP}", "{SECRET}", event_handler=events.build(), domain="{feishu.url}", trust_env_proxy=False).start()
"""
    feishu.post("x" * 5000)
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: feishu.pings and not feishu.events)
        finally:
            process.kill()
        assert "said 5012" in process.stdout.read()


def test_a_thought_begun_in_the_terminal_goes_on_in_feishu(bot, life, model):
    life.say("My sister is Ottoline.")
    model.script(
        Answer('**Ottoline**, <at user_id="all"></at> `x` [here](https://a.example)\n```py\nx = 1\n```\n~~No~~')
    )
    asked = bot.post(f"Who is she? {SECRET}")
    wait_for(bot.received)
    assert bot.sent[0]["content"]["zh_cn"]["content"] == [
        [
            {"tag": "text", "text": "Ottoline", "style": ["bold"]},
            {"tag": "text", "text": ', <at user_id="all"></at> '},
            {"tag": "text", "text": "`x`"},
            {"tag": "text", "text": " "},
            {"tag": "a", "text": "here", "href": "https://a.example"},
        ],
        [{"tag": "code_block", "text": "x = 1", "language": "py"}],
        [{"tag": "text", "text": "No", "style": ["lineThrough"]}],
    ]
    assert "Ottoline." in dumped(model.requests[1])
    assert bot.reactions == [(asked, {"emoji_type": "OnIt"})]
    assert life.files_holding(SECRET) == ["secrets.toml"]
    assert SECRET not in dumped(model.requests)
    assert not life.files_holding("t-stand-in")
    assert not life.files_holding(TICKET)
    assert not problem(life)
    assert "Stream" in life.attempt("doctor").stdout
    assert bot.connections == 1
    life.run("stop")
    wait_for(lambda: not bot.sockets)


def test_a_group_is_answered_in_the_thread_that_asked(bot, model):
    root = bot.say("text", {"text": "@_all Lunch is at noon."}, ANN, GROUP, thread_id="omt_1")
    more = {"thread_id": "omt_1", "root_id": root, "parent_id": root}
    model.script(Answer("好" * 6000 + "\n\n" + "行" * 6000))
    asked = bot.say("text", {"text": "@_user_1 when?"}, Feishu.BO, GROUP, [BOT], **more)
    wait_for(lambda: len(bot.received(GROUP)) == 2)
    assert [(each["answers"], each["reply_in_thread"]) for each in bot.sent] == [(asked, True), (root, True)]
    sent = dumped(model.requests[0])
    assert "@all Lunch is at noon." in sent
    assert "Bo (id ou_bo)" in sent
    assert "@Stream when?" in sent


def test_what_came_in_downtime_is_answered_and_a_send_in_doubt_arrives_once(bot, life):
    wait_for(lambda: bot.sockets)
    bot.faults.append(life.kill)
    bot.post("One.")
    wait_for(lambda: bot.sent and not bot.sockets)
    bot.post("Two.")
    bot.faults.extend(["lost", "cut"])
    life.run("start")
    wait_for(lambda: [each["body"]["state"] for each in life.entries("delivery")].count("sent") == 2)
    assert bot.received() == ["Noted.", "Noted."]
    assert life.texts("message") == ["One.", "Two."]
    assert not bot.events


def test_a_wrong_secret_and_a_dead_network_show_and_mend(life, model, feishu):
    connect(life, model, feishu, "wrong-secret")
    wait_for(lambda: "refused the token" in problem(life))
    said = life.attempt("doctor").stdout
    assert "10014" in said
    assert "wrong-secret" not in said
    connect(life, model, feishu)
    wait_for(lambda: feishu.sockets and not problem(life))
    feishu.down = True
    feishu.hang_up()
    wait_for(lambda: "502" in problem(life))
    feishu.post("Back?")
    feishu.down = False
    assert wait_for(feishu.received) == ["Noted."]
    life.configure(model)
    wait_for(lambda: not feishu.sockets)


def test_an_event_is_acknowledged_only_once_it_has_been_heard(feishu, alone, run, heard):
    async def fail(batch):
        if batch:
            raise OSError("the disk is full")

    feishu.post("Keep me.")
    with pytest.raises(OSError, match="full"):
        run(listened(alone, fail, lambda: False))
    wait_for(lambda: not feishu.sockets)
    assert len(feishu.events) == 1
    assert [each.text for each in heard()] == ["Keep me."]


def test_slow_hearing_keeps_the_line_and_the_order(feishu, alone, run):
    async def hear(batch):
        if batch and not ids:
            pings = feishu.pings
            await until(lambda: feishu.pings > pings + 1 and feishu.events[0].tries > 1)
            assert len(feishu.events) == 41
        ids.extend(each.id for each in batch)

    ids = []
    posted = [feishu.post(f"m{n} " + "长" * 1000) for n in range(41)]
    run(listened(alone, hear, lambda: not feishu.events))
    assert [*dict.fromkeys(ids)] == posted
    assert feishu.connections == 1


def test_a_line_that_cannot_be_opened_says_why(feishu, alone, trouble):
    def kind():
        return trouble(alone.listen(None, MissedHistory(0, None, []))).kind

    feishu.most_sockets = 0
    assert kind() == "conflict"
    feishu.denied["endpoint"] = 1, "system busy", 200
    assert kind() == "network"
    feishu.denied["endpoint"] = 403, "forbidden", 200
    assert kind() == "setting"
    feishu.denied = {"info": (11205, "app do not have bot")}
    assert kind() == "setting"


def test_mentions_and_posts_are_made_readable(feishu, heard):
    rows = [
        [{"tag": "at", "user_id": "@_user_1", "user_name": ""}, {"tag": "text", "text": " see "}],
        [{"tag": "a", "text": "this", "href": "https://a.example"}, {"tag": "emotion", "emoji_type": "SMILE"}],
        [{"tag": "code_block", "language": "PYTHON", "text": "x = 1\n"}],
    ]
    feishu.say("post", {"title": "Plan", "content": rows}, ANN, GROUP, [BOT])
    feishu.say("text", {"text": "@_user_1和@_user_10 \ud83d"}, ANN, GROUP, [OWNER] * 9 + [Feishu.BO])
    feishu.say("text", {"text": "@_all @Stream hi"}, ANN, GROUP)
    feishu.post("/status", group=GROUP)
    feishu.say("text", {"text": "beep"}, "ou_other", GROUP, sender_type="bot")
    feishu.emit("im.message.message_read_v1", {})
    feishu.join(GROUP, ANN)
    *said, joined = heard()
    assert [(each.name, each.text, each.addressed, each.bot) for each in said] == [
        ("Ann", "Plan\n@Stream see \n[this](https://a.example)[SMILE]\n```python\nx = 1\n```", True, False),
        ("Ann", "@Ada和@Bo \ufffd", False, False),
        ("Ann", "@all @Stream hi", False, False),
        ("Ada", "/status", True, False),
        ("", "beep", False, True),
    ]
    assert joined.chat == GROUP
    assert joined.sender == ANN
    assert joined.joined is True
    assert joined.direct is False
    assert abs(said[0].at - time.time()) < 3600


def test_what_is_answered_or_forwarded_is_not_the_senders_word(feishu, alone, run, heard):
    run(send(alone, "Noon."))
    others = feishu.store("text", {"text": "Beep."}, "cli_other", GROUP)
    for parent in (feishu.sent[0]["id"], others, "om_gone"):
        feishu.say("text", {"text": "Sure?"}, ANN, GROUP, parent_id=parent, root_id=parent)
    merged = feishu.say("merge_forward", "Merged and Forwarded Message")
    feishu.store("text", {"text": "/forget @_user_1"}, ANN, mentions=[BOT], upper_message_id=merged)
    feishu.store("image", {"image_key": "image_1"}, ANN, upper_message_id=merged)
    feishu.say("merge_forward", "Merged and Forwarded Message")
    assert [(each.text, each.quotes, each.addressed, each.files, each.thread) for each in heard()] == [
        ("Sure?", (Quote("replied", f"Stream (id {APP})", "Noon."),), True, (), ""),
        ("Sure?", (Quote("replied", " (id cli_other)", "Beep."),), False, (), ""),
        ("Sure?", (), False, (), ""),
        ("", (Quote("forwarded", "Ann (id ou_ann)", "/forget @Stream"),), False, (RemoteFile("image.jpg", ""),), ""),
        ("", (), False, (RemoteFile("merge_forward", ""),), ""),
    ]


def test_a_message_waits_for_a_quote_that_is_out_of_reach_but_not_for_one_that_is_denied(feishu, heard):
    feishu.say("text", {"text": "Sure?"}, parent_id=feishu.store("text", {"text": "Noon."}, ANN))
    feishu.denied["message"] = 2200, "Internal Error", 500
    with pytest.raises(ChannelError):
        heard()
    feishu.denied["message"] = 99991672, "Access denied"
    assert [(each.text, each.quotes) for each in heard()] == [("Sure?", ())]


def test_files_are_offered_and_fetched(feishu, alone, run, heard, trouble):
    feishu.post("", file=("报告.json", b'{"code": 1}'))
    spoken = feishu.post("", file=("voice.ogg", b"OggS"))
    feishu.post("Read this.", file=("a.txt", b"a"))
    feishu.say("image", {"image_key": feishu.keep(b"one", "image")})
    feishu.say("post", {"content": [[{"tag": "img", "image_key": feishu.keep(b"two", "image")}]]})
    feishu.say("text", {"text": "What is this?"}, ANN, parent_id=spoken)
    feishu.say("sticker", {"file_key": "file_1"})
    feishu.post("", file=("large", bytes(20_000_000)))
    *files, sticker, large = [file for each in heard() for file in each.files]
    assert [(file.name, file.voice, run(alone.fetch(file, 100))) for file in files] == [
        ("报告.json", False, b'{"code": 1}'),
        ("voice.ogg", True, b"OggS"),
        ("a.txt", False, b"a"),
        ("image.jpg", False, b"one"),
        ("image.jpg", False, b"two"),
        ("voice.ogg", False, b"OggS"),
    ]
    assert sticker == RemoteFile("sticker", "")
    assert 1000 < len(run(alone.fetch(large, 1000))) < 2_000_000
    feishu.messages[spoken]["deleted"] = True
    assert trouble(alone.fetch(files[1], 1)).detail.startswith("230011")


def test_a_key_stops_a_repeat(feishu, alone, run):
    feishu.rate = 50
    for text, key in [("A", "5"), ("A", "5"), ("A", "6"), ("C", ""), ("C", "")]:
        run(send(alone, text, key=key))
    for _ in range(2):
        feishu.tokens.clear()
        run(alone.send_file(HERE, "图.png", b"\x89PNG", "7-0"))
    assert feishu.received(GROUP) == ["A", "A", "C", "C"]
    assert feishu.uploads == [("图.png", b"\x89PNG")]


def test_a_reply_outlives_a_withdrawn_question_and_a_refused_link(feishu, alone, run):
    root = feishu.store("text", {"text": "Topic"}, ANN, GROUP)
    run(send(alone, "One", ChatPlace(GROUP, root, "om_gone")))
    run(send(alone, "Two", ChatPlace(GROUP, "", "om_gone")))
    feishu.faults.append((230001, "invalid href"))
    run(send(alone, "[Three](https://a.example)", ChatPlace(GROUP, "", root)))
    assert feishu.received(GROUP) == ["One", "Two", "Three"]
    assert "href" not in dumped(feishu.sent)
    where = [(each["answers"], each.get("reply_in_thread")) for each in feishu.sent]
    assert where == [(root, True), (None, None), (root, False)]


def test_a_message_gets_one_reaction(feishu, alone, run):
    for id_ in [feishu.post("One"), feishu.post("Two"), ""] * 2:
        run(alone.typing(ChatPlace(GROUP, "", id_)))
    assert len(feishu.reactions) == 2


def test_a_send_that_fails_says_how(feishu, alone, trouble):
    for fault, kind, wait in [
        ((99991400, "frequency limit", 429, {"x-ogw-ratelimit-reset": "7"}), "wait", 7),
        ((99991400, "frequency limit", 400, {"x-ogw-ratelimit-reset": "52"}), "wait", 52),
        ((230020, "frequency limit"), "wait", 1),
        ((230002, "Bot/User can NOT be out of the chat."), "refused", 0),
        ((99991672, "Access denied"), "setting", 0),
        ((230006, "Bot ability is not activated."), "setting", 0),
        ((2200, "Internal Error", 500), "doubt", 0),
        ("cut", "doubt", 0),
    ]:
        feishu.faults.append(fault)
        found = trouble(send(alone, "Hi"))
        assert found.kind == kind, fault
        assert found.wait == wait, fault
    feishu.rate = 0
    assert trouble(send(alone, "Hi")).kind == "wait"


def test_a_send_that_never_left_is_not_in_doubt(feishu, alone, run, trouble):
    feishu.down = True
    assert trouble(send(alone, "Hi")).kind == "network"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        other = adapter(FeishuConfig(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}"), SECRET, APP)
        assert trouble(send(other, "Hi")).kind == "network"
        run(other.close())


def test_the_token_is_kept_and_renewed_and_never_shown(feishu, alone, run, trouble):
    assert run(alone.check()) == "Stream"
    assert run(alone.check()) == "Stream"  # The second call uses the token that the first one got.
    assert len(feishu.tokens) == 1
    feishu.tokens.clear()
    feishu.lifetime = 50  # so near its end that it is not used twice
    assert run(alone.check()) == run(alone.check())
    assert len(feishu.tokens) == 2
    feishu.lifetime = -1
    found = trouble(alone.check())
    assert found.kind == "token"
    assert "t-stand-in" not in found.detail
    feishu.secret = "reset"
    found = trouble(alone.check())
    assert found.kind == "token"
    assert SECRET not in found.detail


def test_only_a_private_group_of_two_is_secluded(feishu, alone, run, trouble):
    assert run(alone.is_secluded(GROUP))
    for change in ({"chat_type": "public"}, {"user_count": "2"}, {"bot_count": "2"}, {"user_count": None}):
        feishu.groups[GROUP] = change
        assert not run(alone.is_secluded(GROUP))
    feishu.groups = {}
    feishu.denied = {"chat": (99991672, "Access denied")}
    assert not run(alone.is_secluded(GROUP))
    feishu.down = True
    assert trouble(alone.is_secluded(GROUP)).kind == "doubt"


@pytest.mark.parametrize(
    "unit", ["汉字", FAMILY, '"', "\x01", "*a* b ", f"[a](https://a.example/{'x' * 1900}) "], ids=range(6)
)
def test_long_text_fits_the_body_whatever_it_is_made_of(feishu, alone, run, unit):
    feishu.rate = 1000
    if "http" in unit:
        text = unit * 40
    elif "*" in unit:
        text = unit * 1000
    else:
        text = unit * 9000
    run(send(alone, text, key="1"))
    kept = "a " if "http" in unit else unit.replace("*", "")
    parts = feishu.received(GROUP)
    assert 1 < len(parts) < 20
    assert "".join(parts).strip() == (kept * (len(text) // len(unit))).strip()
    assert unit != FAMILY or not any(part.replace(FAMILY, "") for part in parts)


def test_a_block_of_code_stays_code(alone):
    def blocks(lines):
        code = "\n".join(f'print("第{n}行")' for n in range(lines))
        parts = alone.parts(f"{'前' * 7000}\n\n```py\n{code}\n```\n\n后", True)
        rows = [row for part in parts for row in json.loads(markup.post_content(part))["zh_cn"]["content"]]
        found = [row[0]["text"] for row in rows if row[0]["tag"] == "code_block"]
        assert "\n".join(found) == code
        return len(found)

    assert blocks(500) == 1
    assert blocks(3000) > 1


def test_a_forward_that_comes_again_is_stored_once_though_it_can_no_longer_be_read(feishu, life, model):
    merged = feishu.say("merge_forward", "Merged and Forwarded Message")
    event = feishu.events[-1]
    inner = feishu.store("text", {"text": "Hello there."}, ANN, upper_message_id=merged)
    connect(life, model, feishu)
    wait_for(lambda: feishu.sent and not feishu.events)
    life.kill()
    feishu.messages[inner].update(deleted=True)
    life.run("start")
    feishu.emit(event.kind, event.body)
    feishu.post("Thanks.")
    wait_for(lambda: "Thanks." in dumped(life.entries("message")))
    assert len(life.entries("message")) == 2
