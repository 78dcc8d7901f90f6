"""Buttons in the four chat apps, each with its real client library against its stand-in."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from samestream.channels.adapter import Button, ChatPlace, MissedHistory
from samestream.channels.adapter_loader import make_adapter
from samestream.channels.channel_error import ChannelError
from samestream.home.channel_config import CHANNELS
from support.chat_apps import SERVICES, connect
from support.life import dumped, wait_for
from support.standin.slack import Slack
from support.standin.telegram import Telegram

TEXT = "Run `rm *.o` & <b>tell</b> @everyone?\n**[a](b)** 好"
BUTTONS = (
    Button("Once", "/orders approve 123"),
    Button("一小时", "/orders approve 123 --for 1h".ljust(60, "h")),
    Button("No", "/orders deny 123"),
)
ONCE, HOUR, NO = BUTTONS


@pytest.fixture(params=SERVICES)
def app(request):
    with request.param() as standin:
        yield standin


def direct(app):
    return app.OWNER if app.name == "telegram" else app.direct(app.OWNER)


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.01)


async def offer(app, text=TEXT, buttons=BUTTONS, chat=None):
    adapter = make_adapter(app.name, CHANNELS[app.name](base_url=app.url), app.secrets.get)
    try:
        await adapter.send(ChatPlace(chat or direct(app)), adapter.parts(text, markdown=False)[0], "", buttons)
    finally:
        await adapter.close()


@asynccontextmanager
async def listening(app, gate=None):
    """Gives the list of what is heard. With a gate, `hear` is busy from the first message until that is set."""

    async def hear(batch):
        heard.extend(batch)
        connected.set()
        if batch and gate:
            await gate.wait()

    heard = []
    connected = asyncio.Event()
    adapter = make_adapter(app.name, CHANNELS[app.name](base_url=app.url), app.secrets.get)
    task = asyncio.create_task(adapter.listen(hear, MissedHistory(0, None, [])))
    try:
        await until(connected.is_set)
        yield heard
        assert not task.done()
        assert not app.refused
    finally:
        task.cancel()
        await asyncio.wait([task])
        await adapter.close()


def test_a_press_is_acknowledged_and_heard_as_the_command_of_whoever_pressed(app):
    async def story():
        await offer(app, "Older.", [Button("Once", "/orders approve 1"), Button("Odd", "approve")])
        await offer(app)
        await offer(app, "Here?", [Button("Group", "/status")], app.GROUP)
        async with listening(app) as heard:
            app.press("Odd")
            app.press("Once")
            app.press("Once")
            app.press("一小时")
            app.press("No", app.ANN)
            app.press("Group")
            await until(lambda: len(heard) >= 5 and not app.presses)
        return heard

    heard = asyncio.run(story())
    here = direct(app)
    assert app.received() == ["Older.", TEXT]
    assert [(each.sender, each.text, each.chat, each.direct) for each in heard] == [
        (app.OWNER, ONCE.command, here, True),
        (app.OWNER, ONCE.command, here, True),
        (app.OWNER, HOUR.command, here, True),
        (app.ANN, NO.command, here, True),
        (app.OWNER, "/status", app.GROUP, False),
    ]
    assert len({each.id for each in heard}) == 5
    assert not any(each.position or each.bot for each in heard)


@pytest.mark.parametrize("app", [each for each in SERVICES if each is not Telegram], indirect=True)
def test_a_press_is_acknowledged_in_time_while_an_earlier_message_is_being_taken(app):
    async def story():
        await offer(app)
        gate = asyncio.Event()
        async with listening(app, gate) as heard:
            app.post("A large file.")
            await until(lambda: heard)
            app.press("No")
            await until(lambda: not app.presses)
            assert len(heard) == 1
            gate.set()
            await until(lambda: heard[-1].text == NO.command)

    asyncio.run(story())


@pytest.mark.parametrize("app", [Telegram], indirect=True)
def test_a_press_that_telegram_kept_counts_though_it_is_too_old_to_answer(app):
    async def story():
        await offer(app)
        app.press("No")
        app.presses.clear()
        async with listening(app) as heard:
            assert [each.text for each in heard] == [NO.command]

    asyncio.run(story())


@pytest.mark.parametrize("app", [Slack], indirect=True)
def test_the_buttons_stay_when_slack_refuses_a_link(app):
    app.faults["chat.postMessage"].append("invalid_blocks")
    asyncio.run(offer(app, "Fetch https://example.com?"))
    assert app.received() == ["Fetch https://example.com?"]
    assert len(app.sent[0]["buttons"]) == 3


def test_the_longest_part_has_room_for_buttons_and_the_services_limits_on_them_hold(app):
    asyncio.run(offer(app, '好"\\' * 9000))
    assert app.received()
    assert not app.refused
    with pytest.raises(ChannelError, match="refused"):
        asyncio.run(offer(app, "Long.", [Button("x" * 101, "/" * 101)]))


def test_the_resident_runs_the_owners_press_and_ignores_anothers(life, model, app):
    connect(life, model, app)
    asyncio.run(offer(app, "Which?", [Button("Help", "/help"), Button("Status", "/status")]))
    app.press("Help", app.ANN)
    app.press("Status")
    wait_for(lambda: "persona" in dumped(app.received()), 20)
    assert len(app.received()) == 2
    assert "/recall" not in dumped(app.received())
    assert not app.refused
    assert not app.presses
    assert not model.requests
