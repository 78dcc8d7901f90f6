"""The persona files."""

from samestream.core.entries import Audience, Entry, MemoryCommit
from samestream.core.fold import Bench, versions

PERSONA_FILES: dict[str, Audience] = {"soul.md": "shared", "identity.md": "shared", "user.md": "owner"}


def current(bench: Bench) -> dict[str, Entry]:
    """The newest version of each."""
    found = {version.body.path: version for version in versions(bench) if isinstance(version.body, MemoryCommit)}
    return {path: version for path, version in found.items() if path in PERSONA_FILES}
