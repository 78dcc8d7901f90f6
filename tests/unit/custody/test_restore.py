"""Writing a backup's files into a home."""

from samestream.custody import restore
from samestream.custody.backup_format import Member

MEMBER = Member("work.yaml", size=6, blocks=[b"theirs"], mtime=1_000_000)


def test_a_restored_file_has_the_time_in_the_backup(tmp_path):
    path = tmp_path / MEMBER.name
    restore._write_member(path, MEMBER)
    assert path.stat().st_mtime == MEMBER.mtime


def test_a_file_that_the_home_already_has_keeps_its_text_and_its_time(tmp_path):
    path = tmp_path / MEMBER.name
    path.write_text("ours")
    modified_at = path.stat().st_mtime_ns
    restore._write_member(path, MEMBER)
    assert path.read_text() == "ours"
    assert path.stat().st_mtime_ns == modified_at
