"""A key that the home does not know reaches neither the ledger nor a model, and no file of the owner's loses one."""

import signal
import tomllib

import pytest

from samestream.home.keys import hide_keys
from support.actions import act
from support.life import dumped
from support.made_up_keys import KEYS
from support.standin import Answer

TOKEN = KEYS["github"]
PEM = KEYS["openssh"]
PEM_LINE = PEM.splitlines()[2]


def assert_kept_out(life, model, *secrets):
    for secret in secrets:
        assert secret not in dumped(model.requests)
        assert secret not in dumped(life.entries())


def play(life, model, *calls):
    model.script(*[Answer("", [call]) for call in calls], Answer("Done."))
    life.say("Please go on.")
    return life.texts("tool_result")[-1]


def test_a_pasted_key_is_held_in_memory_until_it_is_stored_in_one_step(life, model):
    life.write("secrets.toml", '# Mine.\nOTHER = "kept"\n')
    told = life.attempt("say", f"为什么不行DEPLOY_TOKEN={TOKEN}，还有\n{PEM}").stderr
    assert "`samestream secret DEPLOY_TOKEN`" in told
    assert hide_keys(TOKEN) in dumped(model.requests[-1])
    assert not life.files_holding(TOKEN)
    assert [offer["name"] for offer in life.lines("secret")] == ["DEPLOY_TOKEN", "PRIVATE_KEY"]

    assert "already has a value" in life.fails("secret", "OTHER")
    assert "Choose another name" in life.fails("secret", "SAMESTREAM_PASSPHRASE")
    life.run("secret", "DEPLOY_TOKEN")
    life.run("secret", "SERVER_KEY")
    assert tomllib.loads(life.read("secrets.toml")) == {"OTHER": "kept", "DEPLOY_TOKEN": TOKEN, "SERVER_KEY": PEM}
    assert "Paste it again" in life.fails("secret", "AGAIN")
    assert_kept_out(life, model, TOKEN, PEM_LINE)


def test_keys_in_attachments_jobs_and_imports_are_kept_out(life, model, tmp_path):
    attachment = tmp_path / "settings.env"
    attachment.write_text(f"A={KEYS['stripe']}\nB=postgresql://ada:qvxhunter2@db/life\n")
    life.run("say", "Look.", "--attach", str(attachment))
    life.run("jobs", "add", "--at", "in 30d", f"Renew {KEYS['slack']} at ftp://ada:qvxhunter3@host")
    history = tmp_path / "history.jsonl"
    history.write_text(dumped({"id": "1", "at": "2025-01-01T10:00:00Z", "speaker": "Ada", "text": KEYS["google"]}))
    life.run("import", str(history), "--yes")
    assert life.entries("imported")
    assert_kept_out(life, model, KEYS["stripe"], KEYS["slack"], KEYS["google"], "qvxhunter")


def test_a_note_keeps_its_keys_through_the_agents_edit_a_move_and_an_undo(life, model):
    keys = f"- The token is {TOKEN}.\n\n{PEM}\n"
    life.write("silt/server.md", keys)
    path = {"path": "silt/server.md"}
    addition = {"old": "- The token", "text": "- Please go on.\n- The token", "quote": "Please go on."}
    play(life, model, ("read", path), ("write", path | addition))
    assert life.read("silt/server.md") == f"- Please go on.\n{keys}"
    life.run("memory", "undo")
    assert life.read("silt/server.md") == keys
    assert "holds a key" in play(life, model, ("read", path), ("write", path | {"text": "- Please go on."}))
    life.run("memory", "move", "silt/server.md", "silt/host.md")
    assert life.read("silt/host.md") == keys
    assert_kept_out(life, model, TOKEN, PEM_LINE)


def test_another_file_keeps_its_keys_when_the_agent_rewrites_it(life, model):
    text = f"TOKEN={TOKEN}\nDEBUG=1\n{PEM}\n"
    life.write("workspace/app.env", text)
    path = {"path": "workspace/app.env"}
    shown = play(life, model, ("read", path))
    play(life, model, ("write", path | {"text": shown.replace("DEBUG=1", "DEBUG=0")}))
    play(life, model, ("write", path | {"old": f"TOKEN={hide_keys(TOKEN)}", "text": f"KEY={hide_keys(TOKEN)}"}))
    assert life.read("workspace/app.env") == f"KEY={TOKEN}\nDEBUG=0\n{PEM}\n"
    assert "cannot be written there" in play(life, model, ("write", {"path": "workspace/copy.env", "text": shown}))
    command = act("run", command=f"echo 'KEY={hide_keys(TOKEN)}' > app.env")
    assert "could write it over the key" in play(life, model, command)

    life.write("secrets.toml", f'TOKEN = "{TOKEN}"\n')
    shown = play(life, model, ("read", path))
    assert "cannot be written there" in play(life, model, ("write", path | {"text": shown}))
    assert life.read("workspace/app.env") == f"KEY={TOKEN}\nDEBUG=0\n{PEM}\n"
    assert_kept_out(life, model, TOKEN, PEM_LINE)


DIES_AT_DELETION = """
import os, signal, sys
from samestream.memory import files
from samestream.server import serve

write = files.write

def write_or_die(home, name, text, *others):
    if sys.argv[1] == "after the deletion":
        write(home, name, text, *others)
    if text is None or sys.argv[1] == "before any write":
        os.kill(os.getpid(), signal.SIGKILL)

files.write = write_or_die
serve.main()
"""


@pytest.mark.parametrize("point", ["before any write", "after the deletion"])
def test_a_crash_during_a_move_loses_no_key(life, tmp_path, point):
    keys = f"- The token is {TOKEN}.\n\n{PEM}\n"
    life.write("silt/server.md", keys)
    life.say("Hello.")
    script = tmp_path / "dies.py"
    script.write_text(DIES_AT_DELETION)
    resident = life.serve_with(str(script), point)
    life.attempt("memory", "move", "silt/server.md", "silt/host.md")
    assert resident.wait(60) == -signal.SIGKILL
    assert life.notes() == {"host.md": keys}


def test_erasing_a_key_takes_its_line_of_a_note_and_leaves_other_keys(life):
    other_line = f"- The other is {KEYS['github oauth']}.\n"
    life.write("silt/server.md", f"- The token is {TOKEN}.\n{other_line}")
    life.say("Hello.")
    life.run("erase", "--text", TOKEN, "--yes")
    assert life.read("silt/server.md") == other_line
    assert not life.files_holding(TOKEN)


def test_a_password_that_the_model_makes_up_is_written_as_it_is(life, model):
    text = "url: postgresql://app:devpass1@db/app\n"
    play(life, model, ("write", {"path": "workspace/compose.yaml", "text": text}))
    assert life.read("workspace/compose.yaml") == text
