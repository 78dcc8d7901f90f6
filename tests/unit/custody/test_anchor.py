"""A home is told from its copies, and from nothing else."""

import os
import shutil

import pytest

from samestream.core.custody.anchors import AnchorFacts, is_same_anchor
from samestream.home import anchor
from samestream.home.folder import Home
from support.life import wait_for


@pytest.mark.parametrize(
    ("recorded", "found", "is_same"),
    [
        pytest.param((7, 100, 100), (7, 100, 100), True, id="untouched"),
        pytest.param((7, 100, 100), (9, 100, 100), True, id="mounted with other inode numbers"),
        pytest.param((7, 100, 100), (7, 300, 100), True, id="given another owner"),
        pytest.param((7, 100, None), (7, 100, None), True, id="untouched, with no birth times"),
        pytest.param((7, 100, 100), (9, 300, 300), False, id="a copy"),
        pytest.param((7, 100, 100), (7, 300, 300), False, id="a copy with the same inode number"),
        pytest.param((7, 100, 100), (9, 300, 100), False, id="a copy that kept the birth time"),
        pytest.param((7, 100, None), (7, 300, None), False, id="the same inode number, with no birth times"),
    ],
)
def test_an_anchor_is_known_by_what_no_copy_can_keep(recorded, found, is_same):
    assert is_same_anchor(AnchorFacts(*recorded), AnchorFacts(*found)) is is_same


@pytest.fixture
def original(tmp_path):
    home = Home(tmp_path / "original")
    home.prepare()
    home.persona_key.write_text("key")
    anchor.adopt(home)

    def has_clock_ticked():
        (tmp_path / "tick").touch()
        return (tmp_path / "tick").stat().st_ctime_ns > home.anchor.stat().st_ctime_ns

    wait_for(has_clock_ticked)
    return home


@pytest.mark.parametrize(
    "copy",
    [
        pytest.param(shutil.copytree, id="with times and modes"),
        pytest.param(lambda source, target: shutil.copytree(source, target, copy_function=os.link), id="hard links"),
        pytest.param(
            lambda source, target: shutil.copytree(source, target, ignore=shutil.ignore_patterns("anchor", "device")),
            id="without empty folders",
        ),
    ],
)
def test_a_copy_stays_one_until_it_is_anchored(original, tmp_path, copy):
    copy(original.path, tmp_path / "copy")
    home = Home(tmp_path / "copy")
    anchor.adopt(home)
    assert anchor.is_copy(home)
    anchor.anchor_here(home)
    assert not anchor.is_copy(home)
    assert not anchor.is_copy(original)


def test_a_copy_at_the_very_same_path_is_a_copy(original, tmp_path):
    shutil.copytree(original.path, tmp_path / "carried")
    shutil.rmtree(original.path)
    shutil.copytree(tmp_path / "carried", original.path)
    assert anchor.is_copy(original)


def test_a_renamed_or_linked_home_is_no_copy(original, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    renamed = original.path.rename(tmp_path / "elsewhere/renamed")
    (tmp_path / "link").symlink_to(renamed)
    assert not anchor.is_copy(Home(renamed))
    assert not anchor.is_copy(Home(tmp_path / "link"))


def test_a_change_of_modes_makes_no_copy(original):
    if b'"born_at":null' in original.anchor_record.read_bytes():
        pytest.skip("This file system keeps no birth times.")
    original.anchor.chmod(0o750)
    assert not anchor.is_copy(original)


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]"])
def test_a_damaged_record_leaves_it_to_the_owner(original, content):
    original.anchor_record.write_bytes(content)
    anchor.adopt(original)
    assert anchor.is_copy(original)


def test_a_home_that_the_persona_has_left_is_anchored_anew(original, tmp_path):
    home = Home(shutil.copytree(original.path, tmp_path / "copy"))
    home.persona_key.unlink()
    anchor.adopt(home)
    home.persona_key.write_text("another key")
    assert not anchor.is_copy(home)


def test_a_home_from_before_anchors_does_not_use_a_lease_token_that_may_be_anothers(original):
    original.anchor_record.unlink()
    original.lease_file.write_text("token")
    anchor.adopt(original)
    assert not original.lease_file.exists()
    assert not anchor.is_copy(original)
