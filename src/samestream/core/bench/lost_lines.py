"""Whether a bench's head or deltas still show a line that its file has lost, which only a new head can mend."""

from samestream.core.entries import Entry, MemoryCommit
from samestream.core.fold import Bench, file_versions_of
from samestream.core.memory import versions
from samestream.core.memory.note_format import line_key, line_keys
from samestream.core.memory.persona_files import PERSONA_FILES


def offers_lost_lines(bench: Bench) -> bool:
    """Return whether the bench shows a line of a file that the newest version on it no longer has."""
    newest: dict[str, Entry] = {}
    for version in reversed(file_versions_of(bench)):
        later = newest.setdefault(versions.path_of(version), version)
        if later is not version and _has_lost_lines(version, versions.text_of(later) or ""):
            return True
    return False


def _has_lost_lines(version: Entry, later_text: str) -> bool:
    """Return whether a later text lacks a line that a model is shown of this version. Of a note that is its delta."""
    if not isinstance(version.body, MemoryCommit):
        return False
    if version.body.path in PERSONA_FILES:
        return not set(line_keys(later_text)).issuperset(line_keys(version.body.text))
    for told in version.body.delta.splitlines():
        # The last line of a long delta is cut short, so it is enough that the text holds what is shown.
        shown = line_key(told.removeprefix(versions.ADDED_PREFIX).removesuffix("…"))
        if told.startswith(versions.ADDED_PREFIX) and shown not in later_text:
            return True
    return False
