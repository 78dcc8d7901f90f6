"""soul.md, identity.md and user.md on the disk. The files are a working tree; the ledger holds their versions."""

import os
from collections.abc import Callable
from pathlib import Path

from samestream.core import persona
from samestream.core.entries import Draft
from samestream.core.fold import Bench
from samestream.core.limits import PERSONA_FILE_BYTES
from samestream.core.persona import PERSONA_FILES
from samestream.core.repair import open_calls
from samestream.home.folder import Home, explained, read_text, write
from samestream.ledger.store import Ledger
from samestream.words import SamestreamError, Words

DEFAULTS = Path(__file__).with_name("defaults")


def locate(home: Home, name: str) -> Path:
    """In any letter case, since other agents call it SOUL.md."""
    found = [home.path / each for each in sorted(os.listdir(home.path)) if each.lower() == name]
    if len(found) > 1:
        raise SamestreamError("file.twice", first=found[0], second=found[1])
    return found[0] if found else home.path / name


def read(home: Home, name: str) -> str | None:
    path = locate(home, name)
    with explained(path):
        if not path.exists():
            return None
        real = path.resolve() if path.is_symlink() else None
        if not path.is_file() or (real and real.is_relative_to(home.path) and real.suffix.lower() != ".md"):
            raise SamestreamError("file.not_text", path=path)  # such as a link to a key
        if path.stat().st_size > PERSONA_FILE_BYTES:
            raise SamestreamError("file.too_large", path=path, limit=PERSONA_FILE_BYTES)
    if "\0" in (text := read_text(path) or ""):
        raise SamestreamError("file.encoding", path=path)
    return text


def create_missing(home: Home) -> None:
    there = {path.name.lower() for path in home.path.iterdir()}
    for name in PERSONA_FILES.keys() - there:
        with explained(home.path / name):
            write(home.path / name, (DEFAULTS / name).read_text(encoding="utf-8"), keep=True)


def hand_edits(home: Home, bench: Bench, scrub: Callable[[str], str]) -> tuple[list[Draft], list[Words]]:
    """Commits for the files that differ from their versions. One that cannot be read keeps its version."""
    versions, drafts, problems = persona.current(bench), [], []
    for name in PERSONA_FILES:
        try:
            text = read(home, name)
            drafts += persona.commit(name, versions.get(name), text and scrub(text), "owner")
        except SamestreamError as error:
            problems.append(Words("notice.kept_last", why=error))
    return drafts, problems


def finish_writes(home: Home, ledger: Ledger, bench: Bench, scrub: Callable[[str], str]) -> None:
    """A crash can fall between the agent's commit and its write. The old file must not then pass for a hand edit."""
    unfinished = {call.seq for call in open_calls(bench)}
    for name, version in persona.current(bench).items():
        if unfinished.intersection(version.cites):
            cited = [ledger.get(seq) for seq in version.cites]
            base = next((entry for entry in cited if entry and entry.kind == "memory_commit"), None)
            try:
                text = read(home, name)
            except SamestreamError:
                continue  # the owner has been at it
            if not persona.commit(name, base, text and scrub(text), "owner"):
                with explained(home.path / name):
                    write(locate(home, name), f"{persona.text_of(version)}\n")
