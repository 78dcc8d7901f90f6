"""Pairing with Telegram, and what the owner is shown when it cannot be reached."""

import re
import signal

from support.life import wait_for
from support.standin.telegram import ANN, TOKEN
from support.telegram_chats import ask, connect, taken
from support.terminal import Terminal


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
    config = life.path / "config.toml"
    config.chmod(0o640)
    before = config.stat().st_ino
    with Terminal(life, "setup", "telegram") as terminal:
        terminal.answer("BOT_TOKEN:", TOKEN)
        assert terminal.status() == 0
    assert config.stat().st_ino != before, "it was not written"
    assert config.stat().st_mode & 0o777 == 0o640
    assert config.read_text().startswith("# Mine.")
