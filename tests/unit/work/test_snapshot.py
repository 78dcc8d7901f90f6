"""Snapshots of folders, and putting back what has changed since."""

import os
import shutil
import time
from pathlib import Path

import pytest

from samestream.errors import RequestError
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.work.undo import copies, restoration, snapshot, store
from samestream.work.undo.snapshot import Snapshot

SECRET = "sk-test-0451-abcdef"


@pytest.fixture
def place(tmp_path):
    home = Home(tmp_path / "home")
    home.prepare()
    home.secrets.write_text(f'A = "{SECRET}"')
    return home


@pytest.fixture
def top(place, tmp_path, monkeypatch):
    """A folder with one of everything, which is also the working folder."""
    monkeypatch.chdir(place.workspace)
    Path("folder/empty").mkdir(parents=True)
    Path("folder/inner").write_text("inner")
    Path("file").write_bytes(b"\xff\0old")
    Path("file").chmod(0o751)
    Path("keys").write_bytes(f"{SECRET} ".encode() + SECRET.encode("utf-16") + SECRET.encode("utf-16-be"))
    Path("link").symlink_to("folder")
    Path(os.fsdecode(b"odd \xff\n")).write_text("odd")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/inner").write_text("outside")
    time.sleep(0.02)  # The next change must not fall within the same tick of the disk's clock.
    return place.workspace


def state_of(folder):
    paths = [Path(parent, name) for parent, folders, files in os.walk(folder) for name in folders + files]
    return {path: (path.lstat().st_mode, copies.digest_of(str(path))) for path in paths}


def watch(home, top):
    return Snapshot(home, Secrets(home), [top])


def undo(home, recorded):
    record = store.record_folder(home, recorded.record)
    changes = store.read_changes(record)
    restoration.require_restorable(changes)
    restoration.restore(record, changes, copies.spellings_of([SECRET]))


CHANGES = {
    "all is deleted": lambda: [shutil.rmtree(each) if each == "folder" else os.unlink(each) for each in os.listdir()],
    "a file is rewritten at its size": lambda: Path("file").write_bytes(b"\xff\0new"),
    "a folder is renamed": lambda: os.rename("folder", "other"),
    "a folder becomes a file": lambda: (shutil.rmtree("folder"), Path("folder").write_text("x")),
    "a folder becomes a link out": lambda: (shutil.rmtree("folder"), os.symlink("../../outside", "folder")),
    "a file becomes a folder": lambda: (os.unlink("file"), os.makedirs("file/deep")),
    "a link becomes a folder": lambda: (os.unlink("link"), shutil.copytree("folder", "link")),
    "a link is turned": lambda: (os.unlink("link"), os.symlink("file", "link")),
    "modes change": lambda: (os.chmod("file", 0o400), os.chmod("folder", 0o500)),
    "a file gets a second name": lambda: os.link("file", "folder/same"),
    "a folder is locked": lambda: os.chmod("folder", 0),
    "a pipe is made": lambda: os.mkfifo("pipe"),
    "a read-only folder is made": lambda: (os.makedirs("cache/a"), os.chmod("cache", 0o555)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_each_kind_of_change_is_undone(place, top, tmp_path, change):
    before = state_of(top) | state_of(tmp_path / "outside")
    watching = watch(place, top)
    change()
    recorded = watching.record_changes(1)
    assert not any(SECRET.encode() in each.read_bytes().replace(b"\0", b"") for each in place.undo.glob("*/*/*"))
    undo(place, recorded)
    assert state_of(top) | state_of(tmp_path / "outside") == before


def test_a_folder_that_came_or_went_stands_for_what_is_in_it(place, top):
    watching = watch(place, top)
    os.rename("folder", "other")
    assert watching.record_changes(1).paths == (f"{top}/folder/", f"{top}/other/")


def test_a_later_snapshot_reads_only_what_has_changed(place, top, monkeypatch):
    watching = watch(place, top)
    Path("file").write_text("new")
    watching.record_changes(1)
    read = []
    monkeypatch.setattr(copies, "make_copy", lambda path, *_: read.append(path))
    monkeypatch.setattr(copies, "digest_of", read.append)
    assert watch(place, top).record_changes(2).path_count == 0
    assert read == [f"{top}/file"]


def test_what_came_later_is_kept_or_stops_the_undo(place, top):
    watching = watch(place, top)
    os.unlink("file")
    os.mkdir("file")
    os.mkdir("new")
    recorded = watching.record_changes(1)
    Path("new/later").touch()
    Path("file/later").touch()
    with pytest.raises(RequestError, match="file/later"):
        undo(place, recorded)
    Path("file/later").unlink()
    undo(place, recorded)
    assert Path("new/later").exists()
    assert Path("file").is_file()


def test_an_undo_does_not_follow_a_link_that_has_replaced_a_folder(place, top, tmp_path):
    watching = watch(place, top)
    Path("folder/inner").write_text("outside")
    recorded = watching.record_changes(1)
    shutil.rmtree("folder")
    os.symlink(tmp_path / "outside", "folder")
    with pytest.raises(RequestError, match="changed again"):
        undo(place, recorded)


def test_only_a_change_to_a_file_that_was_too_large_to_copy_is_lasting(place, top, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_COPIED_BYTES", 1000)
    Path("large").write_bytes(bytes(2000))
    lasting = []
    for name in ("file", "large"):
        watching = watch(place, top)
        os.unlink(name)
        lasting.append(watching.record_changes(1).is_lasting)
    assert lasting == [False, True]


def test_the_files_of_a_folder_that_was_locked_do_not_pass_for_new_ones(place, top):
    os.chmod("folder", 0)
    if os.access("folder", os.R_OK):
        pytest.skip("No folder is locked to root.")
    watching = watch(place, top)
    os.chmod("folder", 0o700)
    assert watching.record_changes(1).is_lasting


def test_an_erase_during_a_command_leaves_no_copy(place, top):
    watching = watch(place, top)
    store.erase_from(place, [], lambda text: True)
    os.unlink("file")
    assert watching.record_changes(1).is_lasting
    assert [each for each in place.undo.rglob("*") if each.is_file()] == []


def test_the_oldest_records_make_room_and_old_ones_go(place, top, monkeypatch):
    monkeypatch.setattr(store, "MAX_RECORDS", 2)
    records = []
    for seq in (8, 9, 10):
        watching = watch(place, top)
        Path(str(seq)).touch()
        records.append(store.record_folder(place, watching.record_changes(seq).record))
    assert [each.exists() for each in records] == [False, True, True]
    os.utime(records[1], (0, 0))
    store.discard_old(place)
    assert [each.exists() for each in records] == [False, False, True]
