"""What all four chat apps must do alike, each with its real client library against its stand-in."""

import random
import re
import subprocess
import sys
from contextlib import ExitStack

import pytest

import samples
from support.chat_apps import SERVICES, connect, echo
from support.life import dumped, is_gone, wait_for
from support.made_up_keys import KEYS
from support.standin import Answer
from support.terminal import Terminal


@pytest.fixture(params=SERVICES)
def app(request):
    with request.param() as standin:
        yield standin
        assert not standin.refused


@pytest.fixture
def apps():
    with ExitStack() as stack:
        running = [stack.enter_context(each()) for each in SERVICES]
        yield running
        assert not [why for each in running for why in each.refused]


def test_set_up_takes_the_secrets_and_pairs_the_owner(life, model, app):
    life.configure(model, top=f'[channels.{app.name}]\nbase_url = "{app.url}"')
    with Terminal(life, "setup", app.name) as terminal:
        while terminal.child.isalive():
            for name in re.findall(r"(?m)^([A-Z_]+):\s*\Z", terminal.text):
                terminal.type(app.secrets[name], "\r")
                terminal.see(f"{name}: *")
        assert terminal.status() == 0
        code = re.findall(r"(?m)^\w{4}-\w{4}-\w{4}$", terminal.text)[0]
    wait_for(lambda: not life.json("status")["channels"][0]["problem"])
    app.post("Hello?", app.ANN)
    app.post(code)
    wait_for(lambda: "You are paired." in dumped(app.received()), 20)
    app.post("Hello.")
    wait_for(lambda: "Noted." in app.received(), 20)
    assert life.texts("message") == ["Hello."]
    assert "connected as" in life.run("doctor")
    assert all(life.files_holding(secret) == ["secrets.toml"] for secret in app.secrets.values())


def test_pictures_files_and_voice_come_and_files_go(life, model, app):
    connect(life, model, app, top=f'[voice]\nbase_url = "{model.url}"', vision=True)
    life.write("workspace/out.csv", "a,b")
    files = [("a.png", samples.picture()), ("b.pdf", samples.pdf("wombat99")), ("voice.ogg", samples.SPEECH)]
    model.script(Answer("One."), Answer("Two."), Answer("[Here](workspace/out.csv)"))
    for sent, file in enumerate(files, 1):
        app.post("", file=file)
        wait_for(lambda sent=sent: len(app.received()) >= sent, 20)
    assert wait_for(lambda: app.uploads, 20) == [("out.csv", b"a,b")]
    assert "data:image/jpeg" in dumped(model.requests[0])
    assert "wombat99" in dumped(model.requests[1])
    assert life.texts("message")[-1] == "My sister keeps bees."
    assert model.recordings[0]["file"][1] == samples.SPEECH


@pytest.mark.parametrize("app", SERVICES[:1], indirect=True)
def test_a_pasted_key_can_be_stored_from_the_chat_and_a_guests_cannot(life, model, app):
    connect(life, model, app)
    app.post(f"Mine is {KEYS['groq']}", app.ANN, app.GROUP)
    wait_for(lambda: app.received(app.GROUP))
    app.post(f"Use {KEYS['github']}")
    wait_for(lambda: "Delete your message there" in dumped(app.received()))
    app.post("/secret GITHUB_TOKEN")
    wait_for(lambda: "Stored as" in dumped(app.received()))
    assert life.lines("secret") == []
    assert life.files_holding(KEYS["github"]) == ["secrets.toml"]
    assert life.files_holding(KEYS["groq"]) == []


def test_downtime_is_made_up_for_and_nothing_erased_or_done_comes_again(life, model, app):
    connect(life, model, app)
    app.post("I am wombat99.")
    wait_for(app.received, 20)
    app.post("/erase --text wombat99 --yes")
    wait_for(lambda: "Erased." in dumped(app.received()), 20)
    life.kill()
    app.post("Back?")
    app.post("And here?", app.ANN, app.GROUP)
    life.run("start")
    wait_for(lambda: app.received(app.GROUP) and app.received().count("Noted.") == 2, 30)
    assert len(life.entries("message")) == 3
    assert len(app.received()) == 3
    assert life.files_holding("wombat99") == []


def test_a_service_that_refuses_its_token_leaves_the_others_working(life, model, apps):
    connect(life, model, *apps)
    life.write("secrets.toml", re.sub(r'(DISCORD_BOT_TOKEN = ".*)"', r'\1x"', life.read("secrets.toml")))
    wait_for(lambda: "refused the token" in life.run("status"))
    others = [app for app in apps if app.name != "discord"]
    for app in others:
        app.post("Hello.")
    wait_for(lambda: all(app.received() == ["Noted."] for app in others), 20)


def test_no_chat_apps_library_is_imported_unless_it_is_configured_and_a_missing_one_is_named(life, model):
    names = "discord", "lark_channel", "slack_sdk", "aiohttp", "faster_whisper", "PIL", "pypdf"
    imports = "import sys, samestream.server.serve, samestream.cli.setup.doctor_checks"
    script = f"{imports}; assert not {set(names)} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)
    life.write("lacking/discord.py", "raise ModuleNotFoundError")
    life.write("secrets.toml", 'DISCORD_BOT_TOKEN = "a"')
    life.env["PYTHONPATH"] = str(life.path / "lacking")
    life.configure(model, top=f'[channels.discord]\nbase_url = "{model.origin}"').run("start")
    status = life.run("status")
    assert "uv tool install '.[discord]'" in status
    assert "pip install '.[discord]'" in status
    assert life.say("Hello.").text == "Noted."


def test_a_thousand_messages_over_four_services_with_the_resident_killed_at_random(life, model, apps):
    """Each is stored once, and answered where it came from."""
    chance = random.Random(0)
    origins = {}
    model.count = lambda body: 100
    echo(model)
    connect(life, model, *apps)

    def answered():
        places = [(app, group) for app in apps for group in (None, app.GROUP)]
        return {
            (name, (app, group)) for app, group in places for name in re.findall(r"m\d+", dumped(app.received(group)))
        }

    for n in range(1000):
        app = chance.choice(apps)
        group = chance.choice([None, app.GROUP])
        origins[f"m{n}"] = app, group
        app.post(f"m{n}", group=group)
        if n % 100 == 99:
            seq = life.json("status")["seq"] + chance.randint(1, 250)
            wait_for(lambda seq=seq, n=n: life.sql("SELECT max(seq) FROM entries")[0][0] >= seq or len(answered()) > n)
            pid = life.address["pid"]
            life.kill()
            life.run("start")
            assert is_gone(pid)
    wait_for(lambda: len(answered()) >= 1000, 120)
    wait_for(lambda: not life.sql("SELECT 1 FROM inbox WHERE outcome IS NULL UNION SELECT 1 FROM outbox"))
    assert sorted(text.split()[-1] for text in life.texts("message")) == sorted(origins)
    assert answered() == set(origins.items())
    for app in [app for app in apps if app.name in ("discord", "feishu")]:  # which drop a send that is repeated
        texts = app.received() + app.received(app.GROUP)
        assert len(texts) == len(set(texts))
    life.run("verify")
