"""The ledger follows real folders through every kind of change, however they are watched or swept.

These tests drive the parts in this process, so that they can stop the indexing between any two slices.
"""

import asyncio
import errno
import os
import random
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.memory_files import FileChange, MemoryFiles
from samestream.agent.settings import Settings
from samestream.core.memory import versions
from samestream.custody import ledger_access
from samestream.errors import LedgerError
from samestream.home import disk
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.memory import files, folder_watcher, mirror, note_scanner, working_tree
from samestream.memory.version_chain import walk_versions
from samestream.memory.working_tree import WorkingTree
from samestream.resident import startup

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux reports changes at once.")


class Vault:
    """A home whose `silt/` is a link to a folder, and the parts of a resident that follow it."""

    def __init__(self, folder):
        self.path = folder / "vault"
        self.path.mkdir()
        self.home = Home(folder / "home")
        self.home.path.mkdir()
        self.home.silt.symlink_to(self.path)
        self.home.prepare()
        self._running = ExitStack()
        self.restart()

    def restart(self):
        self.stop()
        self.settings = Settings(self.home, Config(), Secrets(self.home))
        self.ledger = self._running.enter_context(ledger_access.open_as_writer(self.home, Config()))
        startup.load_persona_key(self.home, self.ledger)
        self.writer = LedgerWriter(self.ledger)
        tree = WorkingTree(self.home, self.ledger)
        self._running.callback(tree.close)
        self.memory = MemoryFiles(self.writer.main, self.ledger, self.settings, tree)

    def stop(self):
        self._running.close()

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def fill(self, count=60):
        for number in range(count):
            self.write(f"f{number % 4}/g{number % 3}/n{number}.md", f"Note {number}.")
        return self

    def catch_up(self):
        assert asyncio.run(self.memory.catch_up())

    def text_of(self, name):
        return versions.text_of(self.ledger.version(f"silt/{name}"))

    def on_disk(self):
        return {f"silt/{path.relative_to(self.path)}": path.read_text().rstrip() for path in self.path.rglob("*.md")}

    def on_ledger(self):
        current = self.ledger.get_many(self.ledger.files().values())
        return {each.body.path: each.body.text for each in current if each.body.path.startswith("silt/")}


@pytest.fixture
def vault(tmp_path, monkeypatch):
    """Give a vault in which 60 notes count as many, and in which a stamp can be relied on at once."""
    monkeypatch.setattr(note_scanner, "MAX_UNWATCHED_STEPS", 10)
    monkeypatch.setattr(note_scanner, "MAX_STEPS_AT_EVERY_LOOK", 20)
    monkeypatch.setattr(note_scanner, "STEPS_PER_SLICE", 45)
    monkeypatch.setattr(working_tree, "FILES_PER_SLICE", 7)
    monkeypatch.setattr(disk, "TIME_RESOLUTION_NS", 0)
    made = Vault(tmp_path)
    yield made
    made.stop()


@pytest.fixture(params=[pytest.param("watched", marks=on_linux), "network", pytest.param("limit", marks=on_linux)])
def any_vault(request, vault, monkeypatch):
    """Give a vault that is watched, one on a disk that cannot be, and one for which the watches run out."""
    if request.param == "network":
        monkeypatch.setattr(folder_watcher, "LOCAL_FILE_SYSTEMS", set())
    if request.param == "limit":
        from inotify_simple import INotify

        def add_few_watches(queue, *arguments, add_watch=INotify.add_watch):
            watch = add_watch(queue, *arguments)
            if watch > 8:
                raise OSError(errno.ENOSPC, "No space left on device")
            return watch

        monkeypatch.setattr(INotify, "add_watch", add_few_watches)
    return vault


@pytest.fixture
def notes_read(monkeypatch):
    """Give the list of the notes whose text is read from here on."""
    names = []

    def read(home, name, read=files.read):
        if name.startswith("silt/"):
            names.append(name)
        return read(home, name)

    monkeypatch.setattr(files, "read", read)
    return names


def change_something(vault, chance, step):
    """Do one of the things that editors, file managers, the agent and the resident do."""
    notes = sorted(vault.path.rglob("*.md"))
    folders = sorted(path for path in vault.path.rglob("*") if path.is_dir() and path.name != "private")
    if not notes or not folders:
        vault.fill()
        return
    note = chance.choice(notes)
    folder = chance.choice(folders)
    match chance.randrange(13):
        case 0:
            note.write_text(f"Edit {step}.")
        case 1:
            (folder / ".saving").write_text(f"Saved {step}.")
            (folder / ".saving").replace(note)
        case 2:
            note.unlink()
        case 3:
            note.rename(folder / f"moved{step}.md")
        case 4:
            folder.rename(vault.path / f"renamed{step}")
            folder.mkdir()
            (folder / note.name).write_text(f"In the old place {step}.")
        case 5:
            shutil.rmtree(folder)
        case 6:
            shutil.copytree(folder, vault.path.parent / "outside")
            (vault.path.parent / "outside").rename(vault.path / f"brought{step}")
        case 7:
            folder.rename(vault.path.parent / f"left{step}")
            (vault.path.parent / f"left{step}/stray.md").write_text("This is no note.")
        case 8:
            vault.write(f"new{step}/a/b/c.md", f"Deep {step}.")
        case 9:
            path = f"silt/{note.relative_to(vault.path)}"
            vault.memory.commit_hand_edits()
            vault.memory.commit(FileChange(path, f"{vault.memory.read(path)}\nThe agent's {step}.", "agent"))
        case 10:
            vault.restart()
        case _:
            vault.memory.commit_hand_edits()
            for _ in range(chance.randrange(6)):
                vault.memory.commit_slice()


@pytest.mark.parametrize("seed", range(4))
def test_the_ledger_follows_any_changes_at_any_point_of_the_indexing(any_vault, seed):
    vault = any_vault.fill()
    chance = random.Random(seed)
    for step in range(120):
        change_something(vault, chance, step)
        if step % 15 == 14:
            vault.catch_up()
            assert vault.on_ledger() == vault.on_disk()


def test_a_note_that_is_read_is_taken_in_first(any_vault):
    vault = any_vault.fill()
    vault.memory.commit_hand_edits()
    assert vault.memory.read("silt/f3/g2/n59.md") == "Note 59."
    assert vault.text_of("f3/g2/n59.md") == "Note 59."
    assert vault.memory.backlog > 40


def test_an_edit_of_the_agents_note_is_never_late(any_vault):
    vault = any_vault.fill()
    vault.catch_up()
    vault.memory.commit(FileChange("silt/ada.md", "Ada keeps bees.", "agent"))
    vault.write("ada.md", "Ada keeps goats.")
    vault.memory.commit_hand_edits()
    assert vault.text_of("ada.md") == "Ada keeps goats."

    vault.restart()
    (vault.path / "ada.md").rename(vault.path / "f1/ada.md")
    vault.memory.commit_hand_edits()
    assert vault.ledger.version("silt/ada.md").body.moved_to == "silt/f1/ada.md"


def test_the_notes_of_a_renamed_folder_keep_their_past(any_vault):
    vault = any_vault.fill()
    for number in range(20):
        vault.write(f"f1/twins/t{number}.md", "The same text.")
    vault.catch_up()
    old_paths = [path for path in vault.on_disk() if path.startswith("silt/f1/")]
    (vault.path / "f1").rename(vault.path / "zoo")
    vault.catch_up()
    for old_path in old_paths:
        new_path = old_path.replace("/f1/", "/zoo/")
        assert vault.ledger.version(old_path).body.moved_to == new_path
        past = walk_versions(vault.ledger, vault.ledger.version(new_path))
        assert [versions.path_of(version) for version in past] == [new_path, old_path]


def test_a_restart_reads_only_the_notes_that_have_changed(any_vault, notes_read):
    vault = any_vault.fill(120)
    vault.catch_up()
    vault.restart()
    vault.write("f0/g0/n0.md", "Edited while nothing ran.")
    notes_read.clear()
    vault.catch_up()
    assert notes_read == ["silt/f0/g0/n0.md"]
    assert vault.on_ledger() == vault.on_disk()


@pytest.mark.parametrize("record", [b"", b"odd", b"\xff" * 4000])
def test_a_damaged_record_only_costs_a_reading(vault, record):
    vault.fill(120).catch_up()
    head = vault.ledger.head
    vault.stop()
    vault.home.scan_record.write_bytes(record)
    vault.restart()
    vault.catch_up()
    assert vault.ledger.head == head


def test_a_new_secret_leaves_the_notes_that_were_already_indexed(vault):
    vault.fill(120).write("f0/key.md", "The key is sk-0451-abcdef.")
    vault.catch_up()
    vault.home.secrets.write_text('KEY = "sk-0451-abcdef"')
    vault.restart()
    vault.catch_up()
    assert vault.text_of("f0/key.md") == "The key is [secret]."


@on_linux
def test_a_look_at_a_watched_vault_reads_no_folder_and_misses_no_edit(vault, notes_read, monkeypatch):
    vault.fill().catch_up()
    monkeypatch.setattr(files, "walk", None)
    notes_read.clear()
    vault.memory.commit_hand_edits()
    assert notes_read == []
    for number in range(20):
        vault.write("f1/g1/n1.md", f"Edit {number:02}.")
        vault.memory.commit_hand_edits()
        assert vault.text_of("f1/g1/n1.md") == f"Edit {number:02}."


@on_linux
def test_no_edit_is_lost_when_the_queue_of_events_overflows(vault):
    vault.fill().catch_up()
    queue_length = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(queue_length + 10):
        os.utime(vault.path / f"f{number % 2}/g{number % 2}/n{number % 2}.md")
    vault.write("f2/g2/n2.md", "This event is lost.")
    (vault.path / "f3").rename(vault.path / "late")
    vault.catch_up()
    assert vault.on_ledger() == vault.on_disk()
    vault.write("late/g0/n3.md", "This one is not.")
    vault.memory.commit_hand_edits()
    assert vault.text_of("late/g0/n3.md") == "This one is not."


@pytest.mark.parametrize("slices", [3, 8, 100])
def test_a_vault_that_is_unplugged_loses_nothing_and_is_followed_again(any_vault, slices):
    vault = any_vault.fill()
    vault.memory.commit_hand_edits()
    for _ in range(slices):
        vault.memory.commit_slice()
    indexed = vault.on_ledger()
    away = vault.path.rename(vault.path.with_name("away"))
    vault.catch_up()
    assert vault.on_ledger() == indexed
    assert "Cannot use" in str(vault.memory.commit_hand_edits()[0])

    (away / "f0/g0/n0.md").write_text("Edited elsewhere.")
    away.rename(vault.path)
    vault.catch_up()
    assert vault.on_ledger() == vault.on_disk()
    assert vault.memory.commit_hand_edits() == []


@on_linux
def test_the_bare_folder_of_an_unmounted_disk_deletes_nothing(vault):
    vault.fill().catch_up()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other_disk:
        if os.stat(other_disk).st_dev == vault.path.stat().st_dev:
            pytest.skip("This needs a second file system.")
        vault.home.silt.unlink()
        vault.home.silt.symlink_to(other_disk)
        vault.catch_up()
        assert vault.on_ledger() == vault.on_disk()
        assert "Mount that disk" in str(vault.memory.commit_hand_edits()[0])


def test_a_vault_that_is_emptied_is_deleted(any_vault):
    vault = any_vault.fill()
    vault.catch_up()
    shutil.rmtree(vault.path)
    vault.path.mkdir()
    vault.catch_up()
    assert vault.on_ledger() == {}
    vault.write("again.md", "Here.")
    vault.catch_up()
    assert vault.on_ledger() == {"silt/again.md": "Here."}


def test_links_and_odd_names_that_appear_later_are_not_taken_in(any_vault):
    vault = any_vault.fill()
    vault.catch_up()
    before = vault.on_ledger()
    (vault.path / "key.md").symlink_to(vault.home.persona_key)
    (vault.path / "home").symlink_to(vault.home.path)
    vault.write(".obsidian/a.md", "A tool's own.")
    vault.write(os.fsdecode(b"caf\xe9/a.md"), "Under a name that is not UTF-8.")
    vault.catch_up()
    assert vault.on_ledger() == before
    assert "Rename it" in str(vault.memory.commit_hand_edits()[0])


def test_edits_that_could_not_be_committed_are_found_again(any_vault, monkeypatch):
    vault = any_vault.fill()
    vault.catch_up()
    vault.write("f0/g0/n0.md", "Edited.")
    (vault.path / "f1/g1/n1.md").rename(vault.path / "moved.md")

    def fail(*_):
        raise LedgerError("ledger.busy", path="ledger.db")

    with monkeypatch.context() as patch, pytest.raises(LedgerError):
        patch.setattr(vault.ledger, "append", fail)
        vault.catch_up()
    vault.catch_up()
    assert vault.on_ledger() == vault.on_disk()
    assert vault.ledger.version("silt/f1/g1/n1.md").body.moved_to == "silt/moved.md"


def test_a_standby_with_many_notes_writes_only_the_new_versions(vault, tmp_path, monkeypatch):
    monkeypatch.setattr(mirror, "MAX_FILES_CHECKED_EACH_TIME", 10)
    standby = Home(tmp_path / "standby")
    standby.prepare()
    vault.fill().catch_up()
    mirror.catch_up(standby, vault.ledger)
    (standby.silt / "f2/g2/n2.md").write_text("The standby's own edit.\n")

    vault.write("f0/g0/n0.md", "Edited.")
    vault.write("f2/g2/n2.md", "Edited.")
    (vault.path / "f1/g1/n1.md").unlink()
    vault.catch_up()
    monkeypatch.setattr(files, "walk", None)
    mirror.catch_up(standby, vault.ledger)
    assert (standby.silt / "f0/g0/n0.md").read_text() == "Edited.\n"
    assert not (standby.silt / "f1/g1/n1.md").exists()
    assert (standby.silt / "f2/g2/n2.md").read_text() == "The standby's own edit.\n"
    assert standby.last_written_commit.read_text() == vault.home.last_written_commit.read_text()
