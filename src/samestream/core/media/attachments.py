"""Files that come with a message or go with a reply: what each is, what is kept of it, and what must be said."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.entries import Attached, EntryDraft, File, FileProblem
from samestream.core.fold import Bench
from samestream.core.text import encodable

AUDIO = (".ogg", ".oga", ".opus", ".mp3", ".m4a", ".wav", ".flac", ".aac", ".amr", ".weba")
TEXT = (".txt", ".md", ".csv", ".tsv", ".log", ".json", ".srt")
LONGEST_PREVIEW = 8000  # characters, for all the files of a message; fewer in a small window
SEEING_TURNS = 3  # for which a picture keeps the talk with a model that can see


class IncomingFile(NamedTuple):
    name: str
    data: bytes = b""
    voice: bool = False  # the sender's own speech
    lack: FileProblem | None = None


class OpenedFile(NamedTuple):
    attached: Attached
    file: File | None = None


def plain_name(name: str) -> str:
    """It is shown, and may be saved under, so it is one harmless part of a path."""
    return re.sub(r"[\x00-\x1f\x7f]", "", re.split(r"[/\\]", encodable(name))[-1])[-120:].strip(". ") or "file"


def as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def kind_of(given: IncomingFile) -> Literal["voice", "audio", "pdf", "text", "picture"]:
    """Whatever is nothing else may be a picture."""
    if given.voice or given.data.startswith(b"%PDF-"):
        return "voice" if given.voice else "pdf"
    if given.name.lower().endswith(AUDIO):
        return "audio"
    return "text" if given.name.lower().endswith(TEXT) or as_text(given.data) is not None else "picture"


def kept(name: str, data: bytes, text: str, scrub: Callable[[str], str]) -> File | None:
    """Of a file that holds a secret only the text is kept, without it, if it has any."""
    name = scrub(name)
    if (own := as_text(data)) is not None and not data.startswith(b"%PDF-"):
        return File(name, scrub(own))
    is_clean = scrub(text) == text and scrub(raw := data.replace(b"\0", b"").decode("latin-1")) == raw  # or UTF-16
    return File(name, scrub(text), data if is_clean else b"") if is_clean or text else None


def content(file: File) -> bytes:
    return file.data or file.text.encode()


def readable(file: File) -> str:
    return file.text.removeprefix("\ufeff").replace("\r\n", "\n")


def stored(
    taken: Sequence[OpenedFile], carrier: int, first: int, window: int = 0
) -> tuple[tuple[Attached, ...], list[EntryDraft]]:
    """What entry `carrier` holds of them, and the entries of the files themselves, which begin at `first`."""
    texts = [
        readable(file) if file and attached.kind != "voice" and not attached.lack else "" for attached, file in taken
    ]
    room = min(window // 4, LONGEST_PREVIEW) // max(sum(map(bool, texts)), 1)
    held: list[Attached] = []
    drafts: list[EntryDraft] = []
    for (attached, file), text in zip(taken, texts, strict=True):
        held.append(replace(attached, seq=first + len(drafts) if file else 0, text=text[:room], more=len(text[room:])))
        drafts += [EntryDraft(file, cites=(carrier,))] if file else []
    return tuple(held), drafts


def spoken(taken: Sequence[OpenedFile]) -> list[str]:
    return [file.text for attached, file in taken if file and attached.kind == "voice" and file.text]


def needs_sight(bench: Bench) -> bool:
    turns = 0
    for row in reversed(bench.rows):
        entry, turns = row.entry, turns + (row.entry.kind == "turn")
        if turns == SEEING_TURNS:
            break
        files = entry.body.files if isinstance(entry.body, e.Message) and entry.visit == bench.view.visit else ()
        if any(each.picture for each in files):
            return True
    return False


def shortfalls(files: Sequence[Attached], target: e.Target) -> Iterator[tuple[str, Attached]]:
    """What that model does not get of them, and why."""
    for each in files:
        if each.lack or (each.picture and not target.vision) or (each.more and not target.tools):
            yield each.lack or ("unseen" if each.picture else "partly"), each
