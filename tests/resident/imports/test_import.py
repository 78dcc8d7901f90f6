"""Moving in from another agent."""

import json
import re
import tomllib
import zipfile

import pytest

from support import other_agents
from support.http_caller import Caller
from support.life import dumped
from support.other_agents import BOT_KEY, MODEL_KEY, TOOL_KEY, T, chat, contents, write, zipped
from support.sleep_answers import dream, fact, verdicts
from support.standin import Answer, Fault
from support.standin.telegram import Telegram
from support.terminal import Terminal

BEES = [("owner", "My sister keeps bees.", True)]


def history(life):
    bodies = [entry["body"] for entry in life.entries("imported") if entry["body"]]
    return [(body["speaker"], body["text"], body.get("own", False)) for body in bodies]


def bring(life, path, *options):
    done = life.attempt("import", str(path), "--yes", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def jobs(life):
    return {job["text"]: (job["state"], job["grants"]) for job in life.lines("jobs")}


@pytest.fixture
def bot():
    with Telegram() as telegram:
        telegram.token = BOT_KEY
        yield telegram


def test_an_openclaw_home_moves_in_whole_and_moves_out_again(home, model, bot, tmp_path):
    source = other_agents.openclaw(tmp_path / ".openclaw", model.url, bot.url)
    (source / "work/memory/key.md").symlink_to(source / ".env")
    (source / "work/IDENTITY.md").symlink_to(write(tmp_path, {"diary.md": "inline-0451"}) / "diary.md")
    before = contents(source)
    config = home.read("config.toml") if home.url else ""
    unasked = home.attempt("import", str(source))
    assert unasked.returncode == 2
    assert "cannot share one bot" in unasked.stderr
    assert not history(home)
    for told in (
        "Messages: 6",
        "signal",
        "odd/one",
        "leaky",
        "gateway",
        "Links: IDENTITY.md, key.md",
        "old.jsonl.reset",
    ):
        assert told in unasked.stdout
    assert "all would be: narrow" in unasked.stdout
    assert "admit hears soul.md" in unasked.stderr
    stock = home.read("soul.md")

    told = bring(home, source)
    assert "Too often" in told
    assert "Not copied: LOCAL_KEY" in told
    assert history(home) == [
        ("owner", "My sister keeps bees. My key is [secret]", True),
        ("OpenClaw", "Fine bees.", False),
        ("owner (guest)", "I am a guest.", False),
        ("someone (group)", "I am allergic to walnuts.", False),
        ("owner", "I drive a tractor.", True),
        ("22 (guest)", "I drive a bus.", False),
    ]
    assert home.lines("recall", "tractor")[0]["at"].startswith("2023-11-14T22:13:28")
    assert home.read("soul.md") == "Be dry.\n"
    assert home.read("user.md") == "Called Ada.\n\nAnswer in one line.\n"
    assert "Open the lid" in home.read("skills/hives/SKILL.md")
    assert home.notes() == {
        "openclaw/2023-11-14.md": "- It rained.\n",
        "openclaw/MEMORY.md": "- The gate is blue. [secret]\n",
    }
    assert jobs(home) == {"Check the hives": ("paused", []), "- Look at the weather": ("paused", [])}
    tables = tomllib.loads(home.read("config.toml"))
    assert tables["channels"] == {"telegram": {"token_env": "TELEGRAM_BOT_TOKEN", "base_url": bot.url, "owner": 11}}
    assert tables["mcp"] == {
        "clock": {"command": ["true", "--utc"], "secrets": ["CLOCK_TOKEN"], "env": {"MODE": "quiet"}}
    }
    assert not [key for key in (MODEL_KEY, BOT_KEY, TOOL_KEY, "inline-0451") if home.files_holding(key)]

    assert "imported: 0." in bring(home, source, "--secrets")
    model.key = MODEL_KEY
    assert home.say("hello").text == "Noted."
    assert "Answer in one line." in dumped(model.requests[-1])
    assert [home.files_holding(key) for key in (MODEL_KEY, BOT_KEY, TOOL_KEY)] == [["secrets.toml"]] * 3
    assert contents(source) == before
    assert len(home.entries("import")) == 2

    home.write("silt/openclaw/2023-11-14.md", "- It poured.\n")
    home.run("jobs", "resume", str(next(job["seq"] for job in home.lines("jobs") if "hives" in job["text"])))
    mine = "\n# My cap\n[spend]\ndaily_requests = 99\n"
    home.write("config.toml", home.read("config.toml") + mine)
    first = str(home.entries("import")[0]["seq"])
    assert home.fails("import", "--undo", first, status=2)
    assert history(home)
    assert "kept: silt/openclaw/2023-11-14.md" in home.run("import", "--undo", first, "--yes")
    home.run("import", "--undo", "--yes")
    assert not history(home)
    assert not home.files_holding("walnuts")
    assert not home.files_holding(MODEL_KEY)
    assert list(home.notes()) == ["openclaw/2023-11-14.md"]
    assert list(jobs(home)) == ["Check the hives"]
    assert home.read("soul.md") == stock
    assert home.read("config.toml").strip() == (config + mine).strip()
    assert not contents(home.path / "skills")
    assert "sound" in home.run("verify")
    assert "no import" in home.fails("import", "--undo")
    assert "not an import" in home.fails("import", "--undo", "1")


def test_a_hermes_home_overwrites_nothing_and_a_second_import_adds_only_what_is_new(life, model, tmp_path):
    source = other_agents.hermes(tmp_path / "old", model.url)
    life.write("soul.md", "Be warm.\n")
    config = "# Mine\n" + life.read("config.toml").replace("models.main", "models.hermes")
    life.write("config.toml", config)
    told = bring(life, source, "--secrets")
    assert all(each in told for each in ("stays: models.hermes", "program: stock", "script: scripted", "has passed"))
    assert history(life) == [
        *BEES,
        ("Hermes", "Fine bees.", False),
        ("owner", "And of wasps.", True),
        ("Hermes", "Fine bees.", False),
        ("owner", "I drive a tractor.", True),
        ("owner (with others' text)", '[Replying to: "I own a yacht."]\n\nReally?', False),
        ("22 (guest)", "I drive a bus.", False),
        ("Ann (group)", "I am allergic to walnuts.", False),
    ]
    assert life.read("soul.md") == "Be warm.\n"
    assert life.read("user.md") == "- Called Ada.\n"
    assert life.read("config.toml") == config
    assert life.notes() == {
        "hermes/MEMORY.md": "- The gate is blue.\n- The barn is red.\n  It leaks.\n",
        "hermes/soul.md": "Be dry.\n",
    }
    assert list(contents(life.path / "skills")) == ["hives/SKILL.md"]
    assert not life.files_holding(MODEL_KEY)

    life.run("jobs", "cancel", str(life.lines("jobs")[0]["seq"]))
    (life.path / "silt/hermes/soul.md").unlink()
    assert "imported: 0." in bring(life, source)
    assert len(life.entries("import")) == 1
    write(source, {"memories/MEMORY.md": "The gate is green."})
    bring(life, source)
    assert life.notes() == {"hermes/MEMORY.md": "- The gate is green.\n"}
    assert not jobs(life)
    life.run("import", "--undo", "--yes")
    assert "blue" in life.notes()["hermes/MEMORY.md"]
    assert len(history(life)) == 8
    assert "skills/hives/SKILL.md" in life.fails("erase", "--text", "hives", "--yes")
    assert len(history(life)) == 8


def test_setup_offers_a_home_that_it_finds_and_asks_before_replacing_or_copying(home, model, tmp_path):
    other_agents.hermes(tmp_path / ".hermes", model.url)
    home.env["HOME"] = str(tmp_path)
    home.write("soul.md", "Be warm.\n")
    home.write("secrets.toml", "# My keys\n")
    with Terminal(home, "setup") as terminal:
        for question in ("brought over?", "Import this?", "Replace your soul.md", "into secrets.toml?"):
            terminal.answer(question, "y")
        terminal.answer("Choose another?", "n")
        terminal.answer("requests a day?", "7")
        terminal.answer("Turn that on?", "n")
        assert terminal.status() == 0
    assert home.read("soul.md") == "Be dry.\n"
    assert MODEL_KEY in home.read("secrets.toml")
    home.run("import", "--undo", "--yes")
    assert home.read("soul.md") == "Be warm.\n"
    assert not home.files_holding(MODEL_KEY)
    assert home.read("secrets.toml") == "# My keys\n"
    assert home.read("config.toml").split() == [
        "[spend]",
        "daily_requests",
        "=",
        "7",
    ]


def test_a_zipped_nanobot_home_and_kin_and_dsh(home, model, tmp_path):
    files = contents(other_agents.nanobot(tmp_path / "n", model.url))
    told = bring(home, zipped(tmp_path / "n.zip", {f"backup/.nanobot/{name}": data for name, data in files.items()}))
    assert "off there: telegram" in told
    assert list(jobs(home)) == ["Check the hives"]
    assert tomllib.loads(home.read("config.toml"))["models"] == {
        "nanobot": {"api": "openai", "base_url": model.url, "model": "stand-in", "window": 50_000}
    }
    assert "can be read: talks.db" in bring(home, other_agents.dsh(tmp_path / "d"))
    assert home.read("user.md").endswith("Answer in one line.\n")
    assert "Answer in one line." not in home.read("soul.md")
    assert history(home) == [
        *BEES,
        ("nanobot", "Fine bees.", False),
        ("owner", "I drive a tractor.", True),
        ("22 (guest)", "I drive a bus.", False),
        ("someone (group)", "I am allergic to walnuts.", False),
        ("nanobot (summary)", "They spoke of wasps.", False),
        *BEES,
        ("DSH", "Fine bees.", False),
    ]
    bring(home, write(tmp_path / "k", {".kin/identity.md": "Moss.", ".kin/silt/private/pin.md": "- It is 0451."}))
    assert home.read("identity.md") == "Moss.\n"
    assert {note["path"]: note["audience"] for note in home.lines("memory", "list")}["silt/private/pin.md"] == "private"

    home.write("secrets.toml", 'MINE = "mine-0451-key"')
    servers = {"天气": {"command": "true"}, "地图": {"command": "false"}}
    servers["asks"] = {"url": model.url, "headers": {"Authorization": "Bearer ${MINE}"}}
    config = {
        "mcp": {"servers": servers},
        "models": {"providers": {"far": {"baseUrl": "https://far.invalid/v1"}}},
        "agents": {
            "defaults": {"model": "far/one", "workspace": f"/.openclaw/{write(tmp_path / 'w', {'USER.md': 'x'})}"}
        },
    }
    path = zipped(tmp_path / "o.zip", {"openclaw.json": config, "skills/XXXXXX/SKILL.md": other_agents.SKILL})
    path.write_bytes(path.read_bytes().replace(b"XXXXXX", "养蜂".encode()))  # as macOS writes it, without the flag
    shown = home.attempt("import", str(path))
    assert shown.stdout.count("[mcp.") == 2
    assert "mcp.asks (MINE)" in shown.stdout
    assert "Skills: 养蜂" in shown.stdout
    assert "user.md" not in shown.stdout
    assert "Not on this machine: models.openclaw" in shown.stderr


def test_chatgpt_and_claude_exports_zipped_split_or_bare(life, tmp_path):
    voice = {"parts": [{"content_type": "image_asset_pointer"}, {"content_type": "audio_transcription", "text": "雨"}]}
    newer = chat(voice, "Rain\ue200cite\ue202a\ue201.", {"user_profile": "A farmer."}, "x" * 300_000, at=T + 10**6)
    older = chat("My sister keeps bees.", "Fine bees.", "An edit that was left.")
    older["current_node"] = f"{T}-1"
    parts = {"conversations-000.json": [newer], "conversations-001.json": [older], "a.png": b"\x89PNG"}
    bring(life, zipped(tmp_path / "export.zip", parts))
    assert [(who, text[:30], own) for who, text, own in history(life)] == [
        *BEES,
        ("ChatGPT", "Fine bees.", False),
        ("owner", "雨", True),
        ("ChatGPT", "Rain.", False),
        ("ChatGPT", "x" * 30, False),
        ("ChatGPT", "x" * 30, False),
    ]
    assert life.notes() == {"chatgpt/instructions.md": "A farmer.\n"}
    bare = write(tmp_path, {"mine.json": "\ufeff" + json.dumps([older, chat("I moved.", at=T + 99)], indent=1)})
    assert "imported: 1. There already: 2." in bring(life, bare / "mine.json")
    blocks = [
        {"type": "thinking", "thinking": "Hm."},
        {"type": "text", "text": "A cut emoji \ud83d and \ude00. " + "🐝\\ud83d" * 9000},
    ]
    said = [
        {
            "uuid": "1",
            "sender": "human",
            "text": "I drive a tractor.",
            "content": [],
            "created_at": "2024-01-01T09:00:00Z",
        },
        {
            "uuid": "2",
            "sender": "assistant",
            "text": "Hm. Both.",
            "content": blocks,
            "created_at": "2024-01-01T09:01:00Z",
        },
    ]
    said[1]["parent_message_uuid"] = "1"
    said.insert(1, said[1] | {"uuid": "left", "content": [], "text": "An answer that was asked for again."})
    claude = {"conversations.json": [{"chat_messages": said}], "memories.json": [{"conversations_memory": "Farms."}]}
    assert "Found: Claude" in bring(life, write(tmp_path / "claude", claude))
    assert history(life)[-2] == ("owner", "I drive a tractor.", True)
    assert history(life)[-1][1] == "A cut emoji ? and ?. " + "🐝\\ud83d" * 9000
    assert life.notes()["claude/memory.md"] == "Farms.\n"


def test_what_is_damaged_escapes_or_expands_is_refused_and_nothing_is_imported(life, new_home, tmp_path):
    good = json.dumps([chat("One.", "Two.")] * 3)
    huge = tmp_path / "huge.zip"
    with zipfile.ZipFile(huge, "w") as archive:
        archive.writestr("conversations.json", good)
        archive.filelist[0].file_size = 17 * 10**9
    odd = tmp_path / "odd.zip"
    with zipfile.ZipFile(odd, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("conversations.json", good)
    write(tmp_path, {"torn.zip": zipped(tmp_path / "a.zip", {"conversations.json": good}).read_bytes()[:-30]})
    for path, why in [
        (zipped(tmp_path / "up.zip", {"SOUL.md": "x", "../escaped.md": "x"}), "outside its folder"),
        (zipped(tmp_path / "root.zip", {f"{tmp_path}/escaped.md": "x"}), "outside its folder"),
        (odd, "unusual compression"),
        (huge, "expands past 16 GB"),
        (
            write(tmp_path, {"bomb.zstd": other_agents.zstandard.compress(b" " * 10**8 + b"x")}) / "bomb.zstd",
            "over 100 MB",
        ),
        (tmp_path / "torn.zip", "damaged"),
        (write(tmp_path / "cut", {"conversations.json": good[:-9]}), "cut short"),
        (write(tmp_path / "wide", {"conversations.json": good.encode("utf-16")}), "not UTF-8"),
        (write(tmp_path / "odd", {"conversations.json": [{"talk": 1}]}), "nothing that can be imported"),
        (write(tmp_path / "db", {"state.db": "not a database" * 99}), "state.db"),
        (write(tmp_path / "conf", {"openclaw.json": f'{{"token": "{BOT_KEY}" oops'}), "openclaw.json"),
        (write(tmp_path / "two", {".kin/soul.md": "x", ".hermes/SOUL.md": "x"}), "several homes"),
    ]:
        said = life.fails("import", str(path), "--yes")
        assert why in said, path
        assert BOT_KEY not in said, path
    assert not list(tmp_path.rglob("escaped.md"))
    assert not life.entries("import")
    assert "Give a PATH" in life.fails("import", status=2)
    bring(life, write(tmp_path / "k", {"MEMORY.md": "- Bees."}))
    life.run("backup", str(tmp_path / "life.bak"))
    copy = new_home("copy")
    copy.run("restore", str(tmp_path / "life.bak"))
    for asked in ("--undo", str(write(tmp_path / "k", {"memory/more.md": "- Wasps."}))):
        assert "recover" in copy.fails("import", asked, "--yes")
        assert copy.notes() == life.notes()


def test_distilling_states_its_cost_keeps_to_the_caps_resumes_and_cites_only_the_owner(home, model, tmp_path):
    life = home.configure_several("[spend]\ndaily_requests = 2", main=(model, {"price": {"input": 1, "output": 2}}))
    life.write("silt/home.md", "- The owner lives in York. (2025-01-01)\n")
    source = other_agents.nanobot(tmp_path / "n", model.url)
    (source / "config.json").write_text("{}")
    bring(life, source)
    later = ["I am so tired.", "I now live in Leeds.", "My name is Ada Quill.", "My dog is called Moss."]
    talks = [
        chat(text, "I own a yacht.", at=T + 99 * n) for n, text in enumerate([f"Line {n}." for n in range(60)] + later)
    ]
    bring(life, write(tmp_path / "c", {"conversations.json": talks}))
    life.run("forget", "--text", "called Moss")
    unasked = life.attempt("memory", "distill")
    assert unasked.returncode == 2
    assert not model.requests
    assert "distilled: 64. Requests to main: 6," in unasked.stdout
    assert "price that is about 0.0" in unasked.stdout

    model.dream = dream([fact("My sister keeps bees."), fact("I am allergic to walnuts.", note="nuts")])
    assert "daily_requests = 2" in life.fails("memory", "distill", "--yes")
    assert life.notes()["sister.md"] == "- My sister keeps bees.\n"
    assert "My sister keeps bees.\\n(sent Tue 2023-11-14)" in dumped(model.requests[0])
    life.write("config.toml", life.read("config.toml").replace("daily_requests = 2", ""))
    calls = [
        ("write", {"path": "silt/home.md", "old": "York", "text": "Leeds", "quote": later[1]}),
        ("write", {"path": "user.md", "text": later[2], "quote": later[2]}),
        fact(later[2], note="name"),
        fact("I own a yacht.", note="boat"),
    ]
    model.dream = dream(calls)
    assert "read: 4. Lines noted: 1. Waiting in `samestream memory review`: 0" in life.run("memory", "distill", "--yes")
    assert len(model.requests) == 4
    assert "Line 0." not in dumped(model.requests[2])
    stated = int(re.search(r"about ([0-9,]+) tokens", unasked.stdout)[1].replace(",", ""))
    assert 1 <= stated / sum(each["input_tokens"] for each in life.lines("usage")) < 3
    assert not [word for word in ("walnuts", "a bus", "yacht", "Moss") if word in dumped(model.requests[::2])]
    assert [why for _, why in verdicts(life)] == [None, "unquoted", "older", "contract", None, "unquoted"]
    assert "York" in life.notes()["home.md"]
    assert "Quill" in life.notes()["name.md"]
    assert "Quill" not in life.read("user.md")
    assert [each["text"] for each in life.lines("memory", "why", "sister")[0]["sources"]] == ["My sister keeps bees."]
    assert "owner" not in life.lines("recall", "walnuts")[0]["speaker"]
    assert "None of" in life.attempt("memory", "distill").stderr
    assert "distill" in life.run("usage")
    assert life.json("context", "--at", str(life.entries("model_request")[0]["seq"]))["request"] == model.requests[0]

    life.run("import", "--undo", "--yes")
    assert not life.files_holding("Quill")
    assert not life.files_holding("Leeds")
    assert "sister.md" in life.notes()
    assert "sound" in life.run("verify")


def test_a_small_model_distills_by_picking_and_plain_lines_are_nobodys_word_and_can_be_undone(home, model, tmp_path):
    life = home.configure(model, tools=False)
    bring(life, write(tmp_path / "c", {"conversations.json": [chat("My sister keeps bees.")]}))
    line = {"id": 1, "at": T, "speaker": "owner", "text": "I drive a bus."}
    life.run("import", "-", stdin=json.dumps(line).encode())
    model.dream = Answer(json.dumps({"notes": ["My sister keeps bees.", line["text"]]}))
    life.run("memory", "distill", "--yes")
    assert list(life.notes().values()) == ['- "My sister keeps bees." (2023-11-14)\n']
    life.run("import", "--undo", "--yes")
    assert history(life) == BEES

    bring(life, write(tmp_path / "c", {"conversations.json": [chat(*(f"I own {n} hens." for n in range(122)))]}))
    model.dream = lambda body: Fault(400, "Flagged.") if "own 0 hens" in dumped(body) else Answer('{"notes": []}')
    assert "add --skip" in life.fails("memory", "distill", "--yes")
    assert re.search(r"(?s)passed over: 60\..*read: 1\.", life.run("memory", "distill", "--yes", "--skip"))


def test_a_zip_whose_names_are_not_utf8_is_refused_with_a_way_out(life, tmp_path):
    path = zipped(tmp_path / "home.zip", {"SOUL.md": "Be dry.", "memory/XXXX.md": "- It rained."})
    path.write_bytes(path.read_bytes().replace(b"XXXX", "蜜蜂".encode("gbk")))
    said = " ".join(life.fails("import", str(path), "--yes").split())
    assert "not UTF-8" in said
    assert "import the folder" in said
    assert life.entries("import") == []


def test_refusals_over_http_have_their_own_statuses(life):
    life.run("start")
    caller = Caller(life).shake()
    message = {"id": "1", "at": "2024-01-05T12:30:00Z", "speaker": "Ada", "text": "Hi."}
    answers = [
        caller.call("POST", "/v1/imports", {"messages": [message], "seq": 999}),
        caller.call("POST", "/v1/memory/note", {"path": "soul.md", "text": "x" * 64_001, "base": 0}),
    ]
    life.run("trust", "set", "session")
    answers.append(caller.call("GET", "/v1/distill"))
    found = {body["code"]: status for status, body in answers}
    assert found == {"import.no_such": 404, "file.full": 413, "import.narrow": 409}
