"""What a command's output keeps when it goes to a chat app."""

from samestream.core.api.erasure import RestorationResult
from samestream.core.api.memory import NoteInfo
from samestream.core.api.memory_changes import TracedLine, TracedNote
from samestream.core.channels.local_text import Mask, masked

MASK = Mask("private", lambda record: "owner+local" if getattr(record, "seq", 0) == 7 else "owner", "[hidden]")


def note(seq):
    return NoteInfo("silt/loan.md", seq, "2027-01-01", "agent", "owner", "Due in March.")


def test_a_hidden_record_keeps_only_its_number_and_what_is_no_content():
    assert masked([note(6), note(7)], MASK) == [
        note(6),
        NoteInfo("[hidden]", 7, "2027-01-01", "agent", "owner", "[hidden]"),
    ]


def test_all_within_a_hidden_record_is_hidden():
    traced = TracedNote("silt/loan.md", 7, [TracedLine(1, "Due in March.", [3], by_hand=False, origin=None)], [])
    assert masked(traced, MASK).lines == [TracedLine(1, "[hidden]", [3], by_hand=False, origin=None)]


def test_the_name_of_a_local_file_is_hidden_in_any_record():
    restored = RestorationResult(1, 2, ["silt/private/a.md", "silt/Local_Only/b.md"])
    assert masked(restored, MASK).files == ["silt/private/a.md", "[hidden]"]
    assert masked(restored, MASK._replace(listener="owner")).files == ["[hidden]", "[hidden]"]


def test_a_diff_goes_with_the_name_of_its_file():
    diffs = {"silt/a.md": "- Tea.", "silt/local_only/b.md": "- Due in March."}
    assert masked(diffs, MASK) == {"silt/a.md": "- Tea.", "[hidden]": ""}
