"""The `read` and `write` tools. They reach the persona files, silt/ and workspace/, and nothing else."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from samestream.core import persona
from samestream.core.entries import Entry, ToolCall, ToolResult, ToolSpec
from samestream.core.limits import PERSONA_FILE_BYTES
from samestream.core.persona import PERSONA_FILES
from samestream.home import folder
from samestream.home.folder import Home
from samestream.memory import persona_files
from samestream.mind.setting import Setting
from samestream.words import SamestreamError

FOLDERS = ("silt", "workspace")
PLACES = ", ".join([*PERSONA_FILES, *(f"{name}/" for name in FOLDERS)])
LARGEST_FILE = 5_000_000
LONGEST_PAGE = 20_000


class Read(Struct):
    """Read a text file, or list a folder."""

    path: Annotated[str, Meta(description=f"One of, or under: {PLACES}")]
    offset: Annotated[int, Meta(ge=0, description="The character to start at, for a long file")] = 0


class Write(Struct):
    """Create a text file or replace all of it. With `old`, replace only that passage."""

    path: str
    text: str
    old: Annotated[str, Meta(description="Exact text that occurs once in the file")] = ""


TOOLS: dict[str, type[Read] | type[Write]] = {"read": Read, "write": Write}


def _spec(name: str) -> ToolSpec:
    schema = msgspec.json.schema(TOOLS[name])["$defs"][TOOLS[name].__name__]
    del schema["title"]
    return ToolSpec(name, schema.pop("description"), msgspec.json.encode(schema).decode())


SPECS = tuple(map(_spec, TOOLS))


class Refused(Exception):
    """What the model is told instead of a result."""


def run(setting: Setting, entry: Entry, among: int) -> ToolResult:
    """`among` is the number of calls in its round, which share the room for results."""
    assert isinstance(entry.body, ToolCall)
    try:
        asked = parse(entry.body)
        text = _read(setting, asked, among) if isinstance(asked, Read) else _write(setting, asked, entry)
        return ToolResult(text, "done")
    except UnicodeDecodeError:
        return ToolResult("That file is not UTF-8 text.", "failed")
    except OSError as error:
        return ToolResult(f"{error.strerror}.", "failed")
    except Refused as error:
        return ToolResult(str(error), "failed")


def parse(call: ToolCall) -> Read | Write:
    if call.name not in TOOLS:
        raise Refused(f"There is no such tool. There are: {', '.join(TOOLS)}.")
    try:
        given = msgspec.json.decode(call.arguments, type=dict[str, object])
        asked: Read | Write = msgspec.convert(
            {k: v for k, v in given.items() if v is not None}, TOOLS[call.name], strict=False
        )
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(f"The arguments are not valid: {error}") from error
    return asked


def _confined(home: Home, given: str) -> Path:
    """Where the path really leads, with links and `..` followed, if that is a place that tools may reach."""
    try:
        path = persona_files.locate(home, given.lower()) if given.lower() in PERSONA_FILES else home.path / given
        real = Path(os.path.realpath(path))
        if any(map(os.path.islink, (real, *real.parents))):  # at a loop of links, realpath leaves the rest unresolved
            raise ValueError(given)
    except (ValueError, SamestreamError) as error:
        raise Refused("That path cannot be used.") from error
    parts = real.relative_to(home.path).parts if real.is_relative_to(home.path) else ("..",)
    if parts and parts[0] not in FOLDERS and "/".join(parts).lower() not in PERSONA_FILES:
        raise Refused(f"That is out of reach. You can use: {PLACES}")
    if real.exists() and not real.is_dir() and (not real.is_file() or real.stat().st_nlink > 1):
        raise Refused("That is not a plain file.")
    return real


def _text(path: Path) -> str:
    if path.stat().st_size > LARGEST_FILE:
        raise Refused(f"That file is over {LARGEST_FILE:,} bytes.")
    if "\0" in (text := path.read_text(encoding="utf-8-sig")):
        raise Refused("That file is not text.")
    return text


def _read(setting: Setting, asked: Read, among: int) -> str:
    path = _confined(setting.home, asked.path)
    if path == setting.home.path:
        return PLACES
    if path.is_dir():
        names = sorted(child.name + "/" * child.is_dir() for child in path.iterdir())
        text = "\n".join(names).encode(errors="replace").decode()
    else:
        text = _text(path)
    text = setting.secrets.scrub(text)
    share = setting.model.target.window // 6 // among + 1  # fits even at two tokens a character
    end = asked.offset + min(share, LONGEST_PAGE)
    page = text[asked.offset : end]
    if end < len(text):
        return f"{page}\n[{len(text) - end} more characters: read on with offset {end}]"
    return page if page.strip() else "[nothing there]"


def _write(setting: Setting, asked: Write, call: Entry) -> str:
    path, text = _confined(setting.home, asked.path), asked.text
    if path.is_dir() or "\0" in text:
        raise Refused("Only text files can be written.")
    if asked.old:
        whole = _text(path)
        if (count := whole.count(asked.old)) != 1:
            raise Refused(f"`old` occurs {count} times in that file; it must occur once.")
        text = whole.replace(asked.old, text)
    if path.parent == setting.home.path:
        _write_persona(setting, path.name.lower(), text, call, whole_file=not asked.old)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        _save(path, text)
    return "Written."


def _save(path: Path, text: str) -> None:
    """A file that is there keeps its mode and its kind of line ending."""
    if not path.exists():
        return folder.write(path, text)
    mode = path.stat().st_mode
    with path.open("rb") as old:
        crlf = old.readline(LARGEST_FILE).endswith(b"\r\n")
    folder.write(path, text.replace("\r\n", "\n").replace("\n", "\r\n") if crlf else text)
    path.chmod(mode)


def _write_persona(setting: Setting, name: str, text: str, call: Entry, whole_file: bool) -> None:
    """The commit comes first and the file second. What the owner wrote meanwhile wins."""
    stream, scrub = setting.stream, setting.secrets.scrub
    if name not in PERSONA_FILES or len(text.encode()) > PERSONA_FILE_BYTES:
        raise Refused(f"Here there are only the persona files, of at most {PERSONA_FILE_BYTES:,} bytes.")
    try:
        persona_files.read(setting.home, name)
    except SamestreamError as error:
        raise Refused("That file needs the owner's attention first.") from error
    stream.commit(*persona_files.hand_edits(setting.home, stream.bench, scrub)[0])
    base, remark = persona.current(stream.bench).get(name), stream.ledger.get(call.cites[0])
    if whole_file and base and remark and base.actor == "owner" and base.seq > remark.cites[0]:
        raise Refused("The owner has just edited that file. Read it again first.")
    stream.commit(*persona.commit(name, base, scrub(text), "agent", (call.seq,)))
    try:
        _save(persona_files.locate(setting.home, name), text)
    except OSError:
        stream.commit(*persona.commit(name, persona.current(stream.bench).get(name), persona.text_of(base), "agent"))
        raise
