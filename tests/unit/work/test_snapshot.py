"""Snapshots of folders, and putting back what has changed since."""

import os
import shutil
import time
from pathlib import Path

import pytest

from samestream.errors import RequestError
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.work.undo import copies, erasing, recording, restoration, snapshot, states, store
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


def watch(home, top, seq=1, guarded=()):
    return Snapshot(home, Secrets(home), seq, [top], guarded=guarded)


def undo(home, recorded):
    record = store.record_folder(home, recorded.record)
    changes = restoration.plan_undo(record, store.read_changes(record)).changes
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
    recorded = watching.record_changes()
    assert not any(SECRET.encode() in each.read_bytes().replace(b"\0", b"") for each in place.undo.glob("*/*/*"))
    undo(place, recorded)
    assert state_of(top) | state_of(tmp_path / "outside") == before


def test_a_folder_that_came_or_went_stands_for_what_is_in_it(place, top):
    watching = watch(place, top)
    os.rename("folder", "other")
    assert watching.record_changes().paths == (f"{top}/folder/", f"{top}/other/")


def test_a_later_snapshot_reads_only_what_has_changed(place, top, monkeypatch):
    watching = watch(place, top)
    Path("file").write_text("new")
    watching.record_changes()
    read = []
    monkeypatch.setattr(copies, "make_copy", lambda path, *_: read.append(path))
    monkeypatch.setattr(copies, "digest_of", read.append)
    assert watch(place, top).record_changes().path_count == 0
    assert read == [f"{top}/file"]


def test_what_came_later_is_kept_or_stops_the_undo(place, top):
    watching = watch(place, top)
    os.unlink("file")
    os.mkdir("file")
    os.mkdir("new")
    recorded = watching.record_changes()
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
    recorded = watching.record_changes()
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
        lasting.append(watching.record_changes().is_lasting)
    assert lasting == [False, True]


def test_the_files_of_a_folder_that_was_locked_do_not_pass_for_new_ones(place, top):
    os.chmod("folder", 0)
    if os.access("folder", os.R_OK):
        pytest.skip("No folder is locked to root.")
    watching = watch(place, top)
    os.chmod("folder", 0o700)
    assert watching.record_changes().is_lasting


def test_an_erase_of_a_running_command_leaves_no_copy(place, top):
    watching = watch(place, top)
    erasing.erase_from(place, [1], lambda text: False)
    os.unlink("file")
    assert watching.record_changes().is_lasting
    assert [each for each in place.undo.rglob("*") if each.is_file()] == []


def test_the_oldest_records_make_room_and_old_ones_go(place, top, monkeypatch):
    monkeypatch.setattr(store, "MAX_RECORDS", 2)
    records = []
    for seq in (8, 9, 10):
        watching = watch(place, top, seq)
        Path(str(seq)).touch()
        records.append(store.record_folder(place, watching.record_changes().record))
    assert [each.exists() for each in records] == [False, True, True]
    os.utime(records[1], (0, 0))
    store.discard_old(place)
    assert [each.exists() for each in records] == [False, False, True]


@pytest.fixture
def large(top, monkeypatch):
    """A file that is too large to copy."""
    monkeypatch.setattr(snapshot, "MAX_COPIED_BYTES", 1000)
    (top / "folder/large").write_bytes(bytes(2000))
    return top / "folder/large"


def test_what_has_no_copy_is_read_only_and_all_of_the_folder_if_that_is_much(place, top, large, monkeypatch):
    assert watch(place, top).read_only == []
    assert watch(place, top, guarded=[top]).read_only == [large]
    for module, limit in ((snapshot, "MAX_READ_ONLY_PATHS"), (states, "MAX_WATCHED_PATHS")):
        with monkeypatch.context() as patch:
            patch.setattr(module, limit, 0)
            watching = watch(place, top, guarded=[top])
            assert watching.read_only == [top]
        assert not watching.record_changes().is_lasting


def test_on_a_full_disk_the_files_are_read_only(place, top, monkeypatch):
    usage = shutil.disk_usage(top)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert {top / "file", top / "folder/inner"} <= set(watch(place, top, guarded=[top]).read_only)


@pytest.mark.parametrize("new_name", ["moved", "keys"])
def test_a_partial_undo_puts_back_the_rest_and_spares_the_moved_file(place, top, large, new_name):
    watching = watch(place, top)
    os.unlink("file")
    large.rename(new_name)
    recorded = watching.record_changes()
    assert recorded.is_lasting
    assert str(large) in recorded.lost
    undo(place, recorded)
    assert Path("file").read_bytes() == b"\xff\0old"
    assert Path(new_name).read_bytes() == bytes(2000)


def test_making_too_many_files_does_not_void_the_undo_of_the_others(place, top, monkeypatch):
    monkeypatch.setattr(states, "MAX_WATCHED_PATHS", 10)
    before = state_of(top)
    watching = watch(place, top)
    os.unlink("file")
    for number in range(30):
        Path(f"folder/{number}").touch()
    undo(place, watching.record_changes())
    assert before.items() <= state_of(top).items()


@pytest.mark.parametrize("another_ran", [False, True])
def test_an_order_that_was_cut_off_gets_its_record_later(place, top, another_ran):
    before = state_of(top)
    watch(place, top)
    CHANGES["all is deleted"]()
    if another_ran:
        watch(place, top, seq=2).record_changes()
    undo(place, recording.recover(place, 1, str))
    assert state_of(top) == before


@pytest.mark.parametrize("has_ended", [False, True])
def test_an_erase_takes_only_the_copies_and_names_with_its_words(place, top, has_ended):
    Path("holding").write_text("It is wombat99.")
    Path("wombat99").write_text("Only its name has it.")
    watching = watch(place, top)
    for name in ("holding", "wombat99", "folder/inner"):
        os.unlink(name)
    recorded = watching.record_changes() if has_ended else None
    erasing.erase_from(place, [7], lambda text: "wombat99" in text)
    assert not any(b"wombat99" in each.read_bytes() for each in place.undo.rglob("*") if each.is_file())
    if not recorded:
        os.unlink("file")
        recorded = watching.record_changes()
    undo(place, recorded)
    assert Path("folder/inner").read_text() == "inner"
    assert Path("file").read_bytes() == b"\xff\0old"
    assert not Path("holding").exists()
