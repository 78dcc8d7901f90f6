"""This module recognises what kind of source a path is, and hands it to the reader for that kind."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from samestream.errors import SamestreamError
from samestream.importers import archives, source_files
from samestream.importers.findings import Findings
from samestream.importers.readers import chatgpt_and_claude, dsh, hermes, kin, nanobot, notes_and_skills, openclaw

SNIFFED_BYTES = 1 << 20  # A file's format is told from this much of its start.
ZIP_MAGIC = b"PK"
MACOS_CLUTTER = ("__MACOSX", ".DS_Store")


class FolderReader(NamedTuple):
    """This holds the functions that recognise one program's folder and read it."""

    recognises: Callable[[Path], bool]
    read: Callable[[Findings, Path], None]


# The first reader that recognises a folder gets it, so the most general comes last.
FOLDER_READERS = {
    "openclaw": FolderReader(openclaw.recognises, openclaw.read),
    "hermes": FolderReader(hermes.recognises, hermes.read),
    "nanobot": FolderReader(nanobot.recognises, nanobot.read),
    "kin": FolderReader(kin.recognises, kin.read),
    "dsh": FolderReader(dsh.recognises, dsh.read),
    "workspace": FolderReader(notes_and_skills.recognises, notes_and_skills.read),
}


def find_usual_homes() -> dict[str, Path]:
    """Return the homes that other agents have in their usual places on this machine, by source."""
    places = {
        "openclaw": os.environ.get("OPENCLAW_STATE_DIR") or "~/.openclaw",
        "hermes": os.environ.get("HERMES_HOME") or "~/.hermes",
        "nanobot": "~/.nanobot",
    }
    homes = {}
    for source, place in places.items():
        path = Path(place).expanduser()
        if os.access(path, os.R_OK) and FOLDER_READERS[source].recognises(path):
            homes[source] = path
    return homes


def is_plain_jsonl(path: Path) -> bool:
    """Tell whether the path is to be read as Samestream's own form of JSON Lines, which is the last resort."""
    if os.path.isdir(path):
        return False
    if not os.path.isfile(path):  # Looking into a pipe would use up what it holds.
        return True
    return _file_format(path) is None


@contextmanager
def open_source(path: Path, owners: dict[str, set[str]]) -> Iterator[Findings]:
    """Read a source and yield its findings. Their messages must be read inside the block, while the files are open.

    `owners` has the owner's accounts by channel, from this home's config.
    """
    # This name is replaced once the source is recognised. Only an export without any conversation keeps it.
    findings = Findings("chatgpt", owners=owners)
    with source_files.fail_if_unreadable(path), ExitStack() as open_files:
        file_format = None if path.is_dir() else _file_format(path)
        match file_format:
            case "zip":
                _read_archive(findings, path, open_files)
            case "export":
                chatgpt_and_claude.read(findings, [path])
            case "dsh":
                findings.source = "dsh"
                dsh.read(findings, path)
            case None:
                _read_folder(findings, path, shown_path=path)
        yield findings


def _file_format(path: Path) -> Literal["zip", "dsh", "export"] | None:
    """Tell a single file's format from its start."""
    with source_files.fail_if_unreadable(path), path.open("rb") as file:
        start = file.read(SNIFFED_BYTES).removeprefix(source_files.UTF8_BOM).lstrip()
    if start.startswith(ZIP_MAGIC):
        return "zip"
    if dsh.recognises_file(start):
        return "dsh"
    if start.startswith(b"[") and re.search(rb'"(mapping|chat_messages)"\s*:', start):
        return "export"
    # An export that is empty or damaged still has its name. JSON Lines under that name would begin with a brace.
    if chatgpt_and_claude.is_conversations_file(path) and not start.startswith(b"{"):
        return "export"
    return None


def _read_archive(findings: Findings, path: Path, open_files: ExitStack) -> None:
    """Read an export inside its archive, since it may be huge. Anything else is unpacked to a temporary folder."""
    archive = open_files.enter_context(archives.open_zip(path))
    members = archives.top_members(archive)
    conversation_files = [member for member in members if chatgpt_and_claude.is_conversations_file(member)]
    if conversation_files:
        chatgpt_and_claude.read(findings, conversation_files, members)
        return
    folder = Path(open_files.enter_context(tempfile.TemporaryDirectory()))
    findings.is_unpacked = True
    archives.unpack(findings, archive, folder)
    _read_folder(findings, folder, shown_path=path)


def _read_folder(findings: Findings, folder: Path, shown_path: Path) -> None:
    """Read the folder, or the one source inside it. Errors name `shown_path`, which is what the owner gave."""
    children = sorted(folder.iterdir())
    conversation_files = [child for child in children if chatgpt_and_claude.is_conversations_file(child)]
    if conversation_files:
        chatgpt_and_claude.read(findings, conversation_files, children)
        return
    for source, reader in FOLDER_READERS.items():
        if folder.name == f".{source}" or reader.recognises(folder):
            findings.source = source
            reader.read(findings, folder)
            return
    _read_folder(findings, _inner_folder(children, shown_path), shown_path)


def _inner_folder(children: list[Path], shown_path: Path) -> Path:
    """Return the child in which to look next: a program's home, such as .hermes, or else the only child."""
    home_names = {f".{source}" for source in FOLDER_READERS}
    homes = [child for child in children if child.is_dir() and child.name in home_names]
    if len(homes) > 1:
        raise SamestreamError("import.several", paths=", ".join(str(shown_path / home.name) for home in homes))
    candidates = homes or [child for child in children if child.name not in MACOS_CLUTTER]
    if len(candidates) != 1 or not candidates[0].is_dir() or candidates[0].is_symlink():
        raise SamestreamError("import.unknown", path=shown_path)
    return candidates[0]
