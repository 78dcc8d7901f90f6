"""Makes a release's fixture, for tests/release/make_fixture.py. See docs/storage.md.

It lives a short life with every kind of entry in it, on the real resident and stand-ins. The replies are scripted,
and the keys and tokens in the fixture guard nothing.
"""

import getpass
import gzip
import hashlib
import io
import os
import shutil
import socket
import sys
import tarfile
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pyrage

import samples
from support import other_agents, public_surface, warm_processes
from support.actions import act, act_that_asks, approve, ask, at_rest, waiting
from support.life import Life, dumped, wait_for
from support.paths import ROOT
from support.sleep_answers import FILLER, dream, fact, write
from support.standin import Answer, Fault, StandIn
from support.standin.discord import Discord
from support.standin.telegram import ANN, Telegram

PASSPHRASE = "otters hold hands 0451"
ERASED = "quokka7741"
BEES = "My sister keeps bees."
TEA = "我每天早上喝乌龙茶。"
LISBON = "I went to Lisbon by train."
BUDGET = "The budget is 300, and it's a surprise."
APIS = ("openai", "anthropic", "responses", "ollama")
LISTINGS = ("log", "memory list", "memory review", "symbols list", "jobs", "orders", "grants", "receipts", "devices")
QUERIES = ("sister bees", "乌龙茶", "Lisbon", "cedar")
GROUP = -100


def digest(request):
    return hashlib.sha256(dumped(request).encode()).hexdigest()


def configure(life, node, model, telegram, discord=None):
    """Give the home a model for each API, the chat apps, an action and a spending cap."""
    top = f"""timezone = "Asia/Shanghai"
[server]
name = "{node}"
[spend]
monthly = 100
[memory]
bench_target = 5500
[routing]
chat = "openai"
[actions.greet]
command = ["echo", "{{name}}"]
arguments = {{ name = "string" }}
folder = "/"
[channels.telegram]
base_url = "{telegram.url}"
groups = [{GROUP}]"""
    if discord:
        top += f'\n[channels.discord]\nbase_url = "{discord.url}"\nowner = "{discord.OWNER}"'
    usual = {"vision": True, "price": {"input": 1.0, "output": 5.0}}
    urls = {api: model.origin if api in ("anthropic", "ollama") else model.url for api in APIS}
    models = {api: (model, usual | {"api": api, "base_url": urls[api]}) for api in APIS}
    life.configure_several(top, **models, small=(model, {"tools": False}))
    secrets = telegram.secrets | (discord.secrets if discord else {})
    life.write("secrets.toml", "".join(f'{name} = "{value}"\n' for name, value in secrets.items()))


def newest(life, kind):
    return life.entries(kind)[-1]["seq"]


def take_away(life, telegram):
    """Erase and forget some words. This comes first, since a request that held an erased entry cannot be made again."""
    telegram.say(life.json("pair", "telegram")["code"])
    wait_for(telegram.texts)
    telegram.say(f"Her code is {ERASED}.", who=ANN, chat=GROUP)
    telegram.say("@stream_bot Is that a good one?", who=ANN, chat=GROUP)
    wait_for(lambda: telegram.texts(GROUP) and not life.sql("SELECT 1 FROM outbox"))
    life.say(f"The code of the safe is {ERASED}.")
    life.run("erase", "--text", ERASED, "--yes")
    life.say(f"Off the record: {ERASED}.", trust="instant")
    life.say("I dislike my neighbour's hedge.")
    life.run("forget", "--text", "hedge")


def take_back(life, model):
    """Forget something in plain words and undo that, and then keep something private."""
    life.say("The ladder is in the loft.")
    ask(life, model, ("take_back", {"how": "forget", "last": 1}), text="Forget that.")
    life.run("forget", "--undo")
    ask(life, model, ("take_back", {"how": "private"}), text="Between us, I snore.")


def keep_notes(life, model):
    """Write a note in a turn, correct it in words and by hand, and move it."""
    said = "The shed is green, and has two doors."
    ask(life, model, write("silt/shed.md", "- The shed is green.\n- It has two doors.", quote=said), text=said)
    said = "I have painted it blue."
    ask(life, model, write("silt/shed.md", "blue", old="green", quote=said), text=said)
    life.write("silt/shed.md", life.read("silt/shed.md").replace("two", "three"))
    ask(life, model, ("move", {"path": "silt/shed.md", "to": "silt/garden/棚子.md"}), text="File that away.")


def talk(life, model, folder):
    """Talk through every API, with files, a trim, a drop, sleeps and a failure."""
    life.write("workspace/log.txt", "the quince is ripe " * 580)
    ask(life, model, ("read", {"path": "workspace/log.txt"}), text="Read the log.")
    while not life.entries("trim"):
        assert not model.asides, "a sleep came before the trim"
        life.say(FILLER * 6)
        life.rested()
    life.write("user.md", "Called Ada. 住在桂林。\n")
    life.write("silt/private/health.md", "- Allergic to walnuts.\n")
    life.run("symbols", "add", "🦦", "I am tired: go slowly", "--pragmatic", "少说几句")
    (folder / "boards.png").write_bytes(samples.picture((16, 12), "burlywood"))
    (folder / "清单.txt").write_text("Twelve cedar boards.\n十二块木板。\n")
    life.run("say", BEES, "--attach", str(folder / "boards.png"), "--attach", str(folder / "清单.txt"))
    life.say(BUDGET)
    for api in APIS:
        life.run("model", api)
        thinking = None if api == "ollama" else "It may be in the notes."
        model.script(Answer(calls=[("read", {"path": "user.md"})], thinking=thinking), Answer('好的，"Ada"。\n\tSo 🦦'))
        life.say(f"{TEA} Who am I, {api}?")
    life.run("model", "auto")
    life.run("crosscheck", "anthropic")
    dropped = [newest(life, "tool_result"), life.entries("reply")[-2]["seq"]]
    ask(life, model, ("context_drop", {"ids": dropped, "conclusion": "She is Ada."}), text="Tidy up.")
    keep_notes(life, model)
    plans = ("silt/plan2.md", "silt/plan5.md")
    for path in plans:
        life.write(path, "- There is no budget.\n")
    life.say(FILLER)
    model.dream = Answer("Cut sho", finish="length")
    life.fails("sleep")
    # These change what the owner has since written by hand, so they wait.
    doubtful = [write(path, "The budget is 300.", old="There is no budget.", quote=BUDGET) for path in plans]
    model.dream = dream(
        [fact(BEES), fact(TEA, note="tea"), *doubtful],
        ("move", {"path": "silt/tea.md", "to": "silt/饮食.md"}),
        summary="Ada's sister keeps bees. 她喝茶。",
    )
    life.run("sleep")
    life.run("memory", "review", "--accept", str(life.lines("memory", "review")[0]["seq"]))
    life.run("model", "small")
    life.say("Is the quince ripe?")
    life.run("model", "auto")
    model.objects = lambda body: Fault(402, "no credit")
    life.fails("say", "Are you there?")
    model.objects = lambda body: None
    life.run("stop")  # which ends the pause after a model's failure


def visit(life, model):
    """Hold two visits under a contract, then change the contract and revoke a device."""
    model.dream = Answer(dumped({"topics": ["Hives"], "decisions": ["Three hives."], "open_threads": []}))
    for text in ("Let us plan the hives.", "Where were we?"):
        life.say(text, trust=life.contract("project.yaml", scope="session", manner="Be brief. 简短一点。"))
        wait_for(lambda: life.entries("closed")[-1]["seq"] > newest(life, "reply"))
    life.run("trust", "renew")
    life.run("trust", "revoke")
    life.run("trust", "set", "continuity")
    life.run("glance", "--token")
    life.run("devices", "revoke", str(newest(life, "device")))


def bring(life, model, folder):
    """Import a ChatGPT export, and distill it."""
    export = other_agents.zipped(
        folder / "export.zip", {"conversations.json": [other_agents.chat(LISBON, "A fine trip.")]}
    )
    life.run("import", str(export), "--yes")
    model.dream = dream(fact(LISBON, note="travel"))
    life.run("memory", "distill", "--yes")


def chat(life, telegram, discord):
    """Talk in Discord and Telegram, and have a job delivered."""

    def answered(send, *given, **more):
        """Send something, and wait until its answer has been delivered."""
        before = len(telegram.sent) + len(discord.received())
        send(*given, **more)
        wait_for(lambda: len(telegram.sent) + len(discord.received()) > before)
        wait_for(lambda: not life.sql("SELECT 1 FROM outbox"))

    answered(discord.post, "Hello from Discord.")
    wait_for(lambda: life.entries("position"))
    answered(telegram.say, "I am at the timber yard.")
    telegram.say("It is her birthday soon.", who=ANN, chat=GROUP)
    answered(telegram.say, "@stream_bot 她会收到什么礼物？", who=ANN, chat=GROUP)
    life.run("jobs", "add", "--cron", "0 9 1 1 *", "--to", "telegram", "Look at the hives")
    life.run("jobs", "change", str(newest(life, "job")), "--at", "every year on 2 January")
    answered(life.run, "jobs", "run", str(newest(life, "job")))


def work(life, model):
    """Have a background task's action declined with a reason, and a turn's approved with a grant and run."""
    model.script(Answer(calls=[act("greet", name="Bartholomew")]), Answer("He is away."), Answer("It was not done."))
    task = str(life.json("tasks", "add", "Greet Bartholomew.")["seq"])
    [order] = wait_for(lambda: waiting(life))
    life.run("orders", "deny", str(order["seq"]), "--reason", "He is away.")
    life.run("tasks", "show", task, "--follow")
    at_rest(life)

    life.write("workspace/plan.txt", "Cut the frames on Saturday.\n")
    life.write("skills/hives/SKILL.md", other_agents.SKILL)
    ask(life, model, act("greet", name="Ottoline"))
    assert approve(life, "--for", "30d")["state"] == "done"
    life.run("grants", "add", "greet", "name=*", "--for", "30d")


def move(old, new, folder):
    """Rotate the key, archive and recover the persona, and then move it to the new home."""
    old.run("rotate-key", "--yes")
    old.run("archive", "--yes")
    old.run("recover", "--yes")
    file = str(folder / "move.age")
    old.run("move", "out", file, "--yes")
    # Each step prints the command to run next, on the other machine.
    hand_over = new.run("move", "in", file).split()[1:]
    finish = old.run(*hand_over).split()[1:]
    new.run(*finish)


def printed(life, model):
    """Return what the commands show of the home, which every later release must show too."""
    found = {command: life.lines(*command.split()) for command in LISTINGS}
    found["recall"] = {query: life.lines("recall", query, "-k", "3") for query in QUERIES}
    requests = [entry["seq"] for entry in found["log"] if entry["kind"] == "model_request"]
    contexts = {seq: life.json("context", "--at", str(seq)) for seq in requests}
    found["requests"] = {seq: digest(each["request"]) for seq, each in contexts.items() if each["exact"]}
    assert set(found["requests"].values()) == {digest(each) for each in model.requests if ERASED not in dumped(each)}
    return found


def packed(home):
    """Return the home as a tar, since git keeps neither modes nor empty folders."""

    def impersonal(info):
        # The anchor and the paths of backups are facts of this disk, as run/ is of this machine.
        if info.name.startswith(("keys/anchor", "device/backups.json")):
            return None
        return info.replace(uid=0, gid=0, uname="", gname="", mtime=int(info.mtime), deep=False)

    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for path in sorted(home.iterdir()):
            if path.name != "run":
                tar.add(path, path.name, filter=impersonal)
    return out.getvalue()


def one_a_line(found):
    """Write JSON with one record a line, so that a diff of two fixtures can be read."""

    def spread(value):
        if isinstance(value, dict):
            return "{\n" + ",\n".join(f"{dumped(str(key))}: {dumped(each)}" for key, each in value.items()) + "\n}"
        if isinstance(value, list):
            return "[\n" + ",\n".join(map(dumped, value)) + "\n]"
        return dumped(value)

    return "{" + ",\n".join(f"{dumped(key)}: {spread(value)}" for key, value in found.items()) + "}\n"


def make(folder, stack):
    """Live the whole life, and return the content of each file of the fixture."""
    model, telegram, discord = (stack.enter_context(each()) for each in (StandIn, Telegram, Discord))
    old = Life(folder / "old")
    life = Life(folder / "new")
    stack.callback(old.end)
    stack.callback(life.end)
    configure(old, "first", model, telegram, discord)
    take_away(old, telegram)
    take_back(old, model)
    talk(old, model, folder)
    visit(old, model)
    bring(old, model, folder)
    chat(old, telegram, discord)
    work(old, model)
    old.run("stop")
    configure(old, "first", model, telegram)
    configure(life, "second", model, telegram)
    move(old, life, folder)
    old.run("stop")
    ask(life, model, act_that_asks("true"), act("greet", name="小林"), text="我们搬家了。 Are you still there?")
    at_rest(life)
    life.run("stop")
    life.run("start")
    found = printed(life, model)
    life.run("stop")
    backup = folder / "life.age"
    life.run("backup", str(backup))
    life.run("verify")
    assert not model.refused, model.refused
    assert found["log"][-1]["seq"] + 1 >= life.json("status")["seq"], "something was still under way"
    life.sql("PRAGMA wal_checkpoint(TRUNCATE)")

    home = packed(life.path)
    sealed = backup.read_bytes()
    said = one_a_line(found).encode()
    everything = home + gzip.decompress(pyrage.passphrase.decrypt(sealed, PASSPHRASE)) + said
    here = folder, Path.home(), ROOT, sys.prefix
    host = socket.gethostname()
    if len(host) <= 7:
        # A short name turns up by chance in any base64, so it counts only in quotes.
        host = f'"{host}"'
    leaks = [each for each in (*here, host, f"/{getpass.getuser()}/", ERASED) if str(each).encode() in everything]
    assert not leaks, f"the fixture would hold {leaks}"
    return {
        "home.tar.gz": gzip.compress(home, mtime=0),
        "life.age": sealed,
        "printed.json.gz": gzip.compress(said, mtime=0),
        "types.json": one_a_line(public_surface.stored_types()).encode(),
        "surface.txt": "".join(f"{line}\n" for line in sorted(public_surface.surface())).encode(),
    }


def main(target):
    """Write a new fixture into the target folder."""
    for name in [name for name in os.environ if name.endswith("_API_KEY") or name.startswith("SAMESTREAM_")]:
        del os.environ[name]
    os.environ |= {"LC_ALL": "C.UTF-8", "TZ": "UTC", "SAMESTREAM_PASSPHRASE": PASSPHRASE}
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="release-")).resolve()
        stack.callback(shutil.rmtree, folder)
        stack.enter_context(warm_processes.begin(folder))
        files = make(folder, stack)
    Path(target).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        Path(target, name).write_bytes(content)
        print(f"{len(content):>9,} {name}")
