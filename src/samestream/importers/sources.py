"""Telling what a path is, and opening it."""

import os
import re
import stat
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from samestream.errors import SamestreamError
from samestream.importers import source_files
from samestream.importers.findings import Findings
from samestream.importers.readers import chat_exports, dsh, hermes, nanobot, openclaw, workspace

MEMBERS = 500_000  # of an archive


def _kin(found: Findings, root: Path) -> None:
    workspace.read(found, root)
    workspace.read_notes(found, root / "silt", "silt")


def _has(*patterns: str) -> Callable[[Path], bool]:
    return lambda root: any(any(root.glob(pattern)) for pattern in patterns)


READERS: dict[str, tuple[Callable[[Path], bool], Callable[[Findings, Path], None]]] = {
    "openclaw": (_has("openclaw.json", "agents/*/sessions", "agents/*/agent"), openclaw.read),
    "hermes": (_has("state.db", "memories/[MU]*.md"), hermes.read),
    "nanobot": (lambda root: _has("config.json")(root) and _has("workspace", "sessions")(root), nanobot.read),
    "kin": (lambda root: _has("silt")(root) and not _has("device")(root), _kin),  # ours has silt/ too
    "dsh": (lambda root: bool(dsh.logs(root) or dsh.stores(root)), dsh.read),
    "workspace": (lambda root: _has("SOUL.md", "MEMORY.md")(root) and not _has("device")(root), workspace.read),
}


def usual_homes() -> dict[str, Path]:
    moved = {"openclaw": os.environ.get("OPENCLAW_STATE_DIR"), "hermes": os.environ.get("HERMES_HOME")}
    homes = {name: Path(moved.get(name) or f"~/.{name}").expanduser() for name in ("openclaw", "hermes", "nanobot")}
    return {name: path for name, path in homes.items() if os.access(path, os.R_OK) and READERS[name][0](path)}


def is_plain(path: Path) -> bool:
    """Whether it is to be read as JSON Lines of our own form. A pipe cannot be looked into."""
    return not os.path.isdir(path) and not (os.path.isfile(path) and _sort(path))


@contextmanager
def opened(path: Path, owners: dict[str, set[str]]) -> Iterator[Findings]:
    found = Findings("chatgpt", owners=owners)
    with source_files.explaining(path), ExitStack() as stack:
        match "" if path.is_dir() else _sort(path):
            case "zip":
                _archive(found, path, stack)
            case "export":
                chat_exports.read(found, [path])
            case "dsh":
                found.source = "dsh"
                dsh.read(found, path)
            case _:
                _folder(found, path, path)
        yield found


def _sort(path: Path) -> str:
    with source_files.explaining(path), path.open("rb") as file:
        start = file.read(1 << 20).removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"PK"):
        return "zip"
    if (
        start.startswith(source_files.ZSTD)
        or dsh.STORE.match(start)
        or re.match(rb'\{"type":"session".*"createdAt"', start)
    ):
        return "dsh"
    talks = start.startswith(b"[") and re.search(rb'"(mapping|chat_messages)"\s*:', start)
    return "export" if talks or (chat_exports.CONVERSATIONS.fullmatch(path.name) and start[:1] != b"{") else ""


def _folder(found: Findings, root: Path, given: Path) -> None:
    beside = sorted(root.iterdir())
    if parts := [each for each in beside if chat_exports.CONVERSATIONS.fullmatch(each.name)]:
        return chat_exports.read(found, parts, beside)
    for name, (recognises, read) in READERS.items():
        if root.name == f".{name}" or recognises(root):
            found.source = name
            return read(found, root)
    inner = [each for each in beside if each.is_dir() and each.name[1:] in READERS and each.name[0] == "."]
    if len(inner) > 1:
        raise SamestreamError("import.several", paths=", ".join(str(given / each.name) for each in inner))
    inner = inner or [each for each in beside if each.name not in ("__MACOSX", ".DS_Store")]
    if len(inner) != 1 or not inner[0].is_dir() or inner[0].is_symlink():
        raise SamestreamError("import.unknown", path=given)
    _folder(found, inner[0], given)


def _zip(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path, metadata_encoding="utf-8")  # macOS does not mark its names as that
    except UnicodeDecodeError:
        raise SamestreamError("import.zip_names", path=path) from None


def _archive(found: Findings, path: Path, stack: ExitStack) -> None:
    """No member can give more than the size that it declares, but only deflate is expanded a little at a time."""
    archive = stack.enter_context(_zip(path))
    members = archive.infolist()
    for member in members:
        if re.search(r"^[/\\]|^[A-Za-z]:[/\\]|(^|[/\\])\.\.([/\\]|$)", member.filename):
            raise SamestreamError("import.escapes", path=path, name=member.filename[:200])
    if len(members) > MEMBERS or sum(member.file_size for member in members) > source_files.EXPANDED:
        raise source_files.too_large(path)
    if any(member.flag_bits & 1 or member.compress_type > zipfile.ZIP_DEFLATED for member in members):
        raise SamestreamError("import.locked", path=path)
    near = sorted(name for name in {member.filename.rstrip("/") for member in members} if name.count("/") <= 1)
    beside = [zipfile.Path(archive, name) for name in near]
    if parts := [each for each in beside if chat_exports.CONVERSATIONS.fullmatch(each.name)]:
        return chat_exports.read(found, parts, beside)
    folder, found.unpacked = Path(stack.enter_context(tempfile.TemporaryDirectory())), True
    for member in members:
        if stat.S_ISLNK(mode := member.external_attr >> 16):
            found.leave("links", member.filename)
        else:
            os.chmod(archive.extract(member, folder), 0o700 if member.is_dir() or mode & 0o100 else 0o600)
    _folder(found, folder, path)
