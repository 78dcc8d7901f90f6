"""The persona files that a bench holds."""

from samestream.core import entries as e
from samestream.core.memory.persona_files import PERSONA_FILES, newest_versions
from support.entry_builders import bench_of, entry, reply, version


def test_rooms_may_hear_who_the_agent_is_but_not_who_its_owner_is():
    assert PERSONA_FILES == {"soul.md": "shared", "identity.md": "shared", "user.md": "owner"}


def test_the_current_version_is_the_newest_in_the_head_or_among_the_deltas():
    soul = version(1, "soul.md", "Calm.")
    head = [soul, version(2, "user.md", "Ada."), entry(3, e.Instructions("", "", ()), cites=[1, 2])]
    newest = version(5, "user.md", None)
    assert newest_versions(bench_of(*head, version(4, "user.md", "Ada Grey."), newest)) == {
        "soul.md": soul,
        "user.md": newest,
    }


def test_a_note_is_no_persona_file():
    assert newest_versions(bench_of(version(1, "silt/user.md", "Ada."), reply(2))) == {}
