"""The three files that make up the persona, and stand in the head of every request."""

from samestream.core.entries import Audience, Entry, MemoryCommit
from samestream.core.fold import Bench, file_versions_of

MIN_PERSONA_FILE_TOKENS = 200  # A persona file may grow to this size, however small the bench's target is.
MAX_PERSONA_FILE_BYTES = 64_000


# Each file's path has its audience here. The system prompt shows them in this order.
PERSONA_FILES: dict[str, Audience] = {"soul.md": "shared", "identity.md": "shared", "user.md": "owner"}
CHARACTER_FILES = ("soul.md", "identity.md")  # These say who the agent is, so planted text must never reach them.


def newest_versions(bench: Bench) -> dict[str, Entry]:
    """Return the newest version of each persona file that the bench holds, by its path."""
    newest = {}
    for version in file_versions_of(bench):
        if isinstance(version.body, MemoryCommit) and version.body.path in PERSONA_FILES:
            newest[version.body.path] = version
    return newest


def max_persona_file_tokens(bench_target: int) -> int:
    """Return the size to which the agent may make a persona file grow."""
    return max(bench_target // 8, MIN_PERSONA_FILE_TOKENS)
