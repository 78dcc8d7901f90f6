"""Exports and archives, which stay readable."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from samestream.custody.backup_writer import MAX_COPY_BYTES_IN_MEMORY
from support.actions import DAY
from support.bare_ledger import files_holding
from support.life import tree
from support.sleep_answers import SISTER, fact, sleep_on
from support.terminal import Terminal
from support.world import World

# Root reads and writes whatever the modes say, unless it gives that right up.
AS_ANY_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def test_an_export_needs_no_samestream_to_read(life, model, tmp_path):
    (tmp_path / "a b.txt").write_text("quokka77")
    sleep_on(life, model, SISTER, fact(SISTER))
    life.run("say", "Two lines\n### and no heading", "--attach", str(tmp_path / "a b.txt"))
    life.say("wombat99")
    life.run("erase", "--text", "wombat99", "--yes")
    out = tmp_path / "out"
    life.run("export", str(out))
    lines = [json.loads(line) for line in (out / "ledger.jsonl").read_text().splitlines()]
    assert [each["seq"] for each in lines] == [each["seq"] for each in life.entries()]
    [month] = (out / "history").iterdir()
    [file] = [each for each in lines if each["kind"] == "file"]
    assert f"> {SISTER}" in month.read_text()
    assert "> ### and no heading" in month.read_text()
    assert (out / file["body"]["path"]).read_text() == "quokka77"
    assert SISTER in (out / "home/silt/sister.md").read_text()
    everything = b"".join(tree(out).values())
    assert b"wombat99" not in everything
    assert life.read("keys/persona.key").strip().encode() not in everything
    assert "empty folder" in life.fails("export", str(out))


@pytest.mark.skipif(bool(AS_ANY_USER) and not shutil.which("setpriv"), reason="root needs setpriv to heed file modes")
@pytest.mark.sqlite_only
def test_a_read_only_home_is_exported_and_backed_up_with_or_without_its_journal(life, tmp_path):
    life.say("quokka77")
    life.kill()
    life.write("config.toml", "[broken")
    life.write("secrets.toml", "[broken")
    life.write("workspace/large", bytes(MAX_COPY_BYTES_IN_MEMORY + 1))
    shutil.rmtree(life.path / "spare", ignore_errors=True)

    def run_in_read_only_copy(name, command, without=None):
        home = shutil.copytree(life.path, tmp_path / f"{name}-home", ignore=shutil.ignore_patterns(without or ""))
        for path in [*home.rglob("*"), home]:
            path.chmod(0o500 if path.is_dir() else 0o400)
        (home / "soul.md").chmod(0)
        done = subprocess.run(
            [*AS_ANY_USER, sys.executable, "-m", "samestream", command, str(tmp_path / name)],
            env=os.environ | {"SAMESTREAM_HOME": str(home)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert "soul.md" in done.stderr
        assert "lacks what could not be read (1)" in done.stderr
        assert done.returncode == 1
        return tmp_path / name

    assert files_holding(run_in_read_only_copy("crashed", "export"), "quokka77")
    assert files_holding(run_in_read_only_copy("copied", "export", without="*-shm"), "quokka77")
    life.sql("PRAGMA wal_checkpoint(TRUNCATE)")
    assert "is sound" in life.run("backup", "--check", str(run_in_read_only_copy("life.age", "backup")))


def test_an_archive_is_readable_and_silent_until_it_is_recovered(life, model, new_home, tmp_path):
    life.say(SISTER)
    life.run("jobs", "add", "--kind", "task", "--every", "1h", "Look")
    assert "orders approve" in life.fails("archive", status=2)
    assert life.say("Still here.")
    life.fails("rotate-key", status=2)  # its order is still open at the recovery
    with Terminal(life, "archive") as terminal:
        terminal.answer("Approve it?", "y")
        terminal.see("is archived")
    history = life.entries()
    asked = len(model.requests)
    World(life).wait(30 * DAY)
    assert "is archived" in life.fails("say", "Hello?")
    assert life.json("status")["state"] == "DORMANT_ARCHIVED"
    assert life.lines("recall", "Ottoline")
    assert life.json("context")
    assert life.fails("erase", "--text", "Ottoline", "--yes")
    assert life.entries() == history
    assert len(model.requests) == asked
    assert len(life.lines("orders")) == 1
    file = str(tmp_path / "archive.age")
    life.run("backup", file)
    copy = new_home("copy")
    copy.run("restore", file)
    assert "may be lost" in copy.fails("recover", status=2)  # the original may have been woken since
    woken = life.attempt("recover", "--yes")
    answered = life.attempt("say", "Hello?")
    assert not any(lease["body"].get("after_crash") for lease in life.entries("lease"))
    assert "awake" in woken.stderr
    assert "lost" not in woken.stderr + answered.stderr
    assert answered.stdout == "Noted.\n"
