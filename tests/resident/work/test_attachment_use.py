"""Learning which attachments a command has opened."""

import sys

import pytest

from samestream.work.sandbox import attachment_use


@pytest.fixture
def copies(tmp_path):
    paths = {seq: tmp_path / str(seq) for seq in (1, 2, 3)}
    for path in paths.values():
        path.write_text("text")
    return paths


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has inotify.")
def test_only_an_opened_file_counts_even_if_it_has_been_deleted_since(copies):
    with attachment_use.watching(copies) as find_opened:
        copies[1].read_text()
        copies[1].unlink()
        copies[2].unlink()
        assert find_opened() == {1}


def test_all_count_where_nothing_can_be_watched(copies, monkeypatch):
    monkeypatch.setitem(sys.modules, "inotify_simple", None)
    with attachment_use.watching(copies) as find_opened:
        assert find_opened() == {1, 2, 3}
