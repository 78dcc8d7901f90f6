"""Files that come with a message or go with a reply: what each is, what is kept of it, and what a model misses."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from samestream.core import entries as e
from samestream.core.entries import Attached, EntryDraft, File, FileKind, FileProblem
from samestream.core.media.document_pages import page_starts
from samestream.core.media.picture_parts import pictures_that_fit
from samestream.core.media.text_edits import with_line_feeds
from samestream.core.text import make_encodable

AUDIO_SUFFIXES = (".ogg", ".oga", ".opus", ".mp3", ".m4a", ".wav", ".flac", ".aac", ".amr", ".weba")
PDF_SIGNATURE = b"%PDF-"
MAX_NAME_CHARS = 120
MAX_PREVIEW_CHARS = 8000  # A message holds this much of the text of all its files together, or less in a small window.

ATTACHMENTS_FOLDER = "attachments"  # A command finds them under this name in its workspace.
MAX_NAME_BYTES = 255
_PATH_FOR_COMMANDS = re.compile(rf"{ATTACHMENTS_FOLDER}/([0-9]{{1,15}})\b")


class IncomingFile(NamedTuple):
    """A file as it arrives, before it is opened."""

    name: str
    data: bytes = b""
    voice: bool = False  # It is a recording of the sender's own speech.
    lack: FileProblem | None = None  # This is set if it is already known to be of no use.


class OpenedFile(NamedTuple):
    """A file that is ready to be stored: the part for its message or reply, and the whole file if that is kept."""

    attached: Attached
    file: File | None = None


def safe_file_name(name: str) -> str:
    """Return a file's name as one harmless part of a path, since it is shown and the file may be saved under it."""
    last_part = re.split(r"[/\\]", make_encodable(name))[-1]
    printable = re.sub(r"[\x00-\x1f\x7f]", "", last_part)
    shortened = printable[-MAX_NAME_CHARS:]  # The end is kept, as it has the suffix.
    return shortened.strip(". ") or "file"


def path_for_commands(seq: int, name: str) -> str:
    """Return where a command finds the file with this seq and name. Requests hold this path, so it cannot change."""
    # The cut may fall within a character, whose remains are dropped.
    short_name = safe_file_name(name).encode()[-MAX_NAME_BYTES:].decode(errors="ignore")
    return f"{ATTACHMENTS_FOLDER}/{seq}/{short_name}"


def seqs_named_in(command: str) -> list[int]:
    """Return the seqs of the attachments whose paths stand in a command."""
    return sorted({int(seq) for seq in _PATH_FOR_COMMANDS.findall(command)})


def seq_at(path: str) -> int | None:
    """Return the seq of the attachment that a command would find at this path, if it is the path of one."""
    match = _PATH_FOR_COMMANDS.match(path.lstrip("./").removeprefix("workspace/"))
    return int(match[1]) if match else None


def with_paths(files: Sequence[Attached]) -> tuple[Attached, ...]:
    """Mark the files whose paths a model is told. Of a voice note it needs only the words."""
    return tuple(replace(file, has_path=bool(file.seq) and file.kind != "voice") for file in files)


def decode_text(data: bytes) -> str | None:
    """Return the data as text, or None if it is not UTF-8 or holds a NUL."""
    if b"\0" in data:
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Such data is binary, which is what None tells the caller.
        return None


def recording_kind(file: IncomingFile) -> Literal["voice", "audio"] | None:
    """Return which kind of recording a file is, or None if it is not to be transcribed."""
    if file.voice:
        return "voice"
    if file.name.lower().endswith(AUDIO_SUFFIXES) and not file.data.startswith(PDF_SIGNATURE):
        return "audio"
    return None


def describe(name: str, kind: FileKind, text: str, pictures: Sequence[bytes], picture_count: int) -> Attached:
    """Return what a message holds of a file that was read, apart from the start of its text."""
    pages = len(page_starts(text)) or picture_count
    first, *others = pictures or [b""]
    return Attached(name, kind, picture=first, more_pictures=tuple(others), pages=pages if pages > 1 else 0)


def file_to_keep(name: str, data: bytes, text: str, redact: Callable[[str], str]) -> File | None:
    """Return what the ledger may keep of a file, given the `text` that was read from it. It never keeps a secret.

    A secret cannot be cut out of binary data. So of such a file only the redacted text is kept, or else nothing.
    """
    name = redact(name)
    decoded = decode_text(data)
    is_only_text = text in ("", decoded) and not data.startswith(PDF_SIGNATURE)
    if decoded is not None and is_only_text:
        return File(name, redact(decoded))

    redacted_text = redact(text)
    if redacted_text == text and not _holds_secret(data, redact):
        return File(name, text, data)
    if text:
        return File(name, redacted_text)
    return None


def bytes_of(file: File) -> bytes:
    """Return the bytes of a stored file, as they are saved or sent."""
    return file.data or file.text.encode()


def readable_text(file: File) -> str:
    """Return a stored file's text as a model reads it."""
    return as_model_reads(file.text)


def as_model_reads(text: str) -> str:
    """Return a file's text with no byte order mark and with plain line endings."""
    return with_line_feeds(text.removeprefix("\ufeff"))


def prepare_for_ledger(
    files: Sequence[OpenedFile], carrier_seq: int, first_seq: int, window: int = 0
) -> tuple[tuple[Attached, ...], list[EntryDraft]]:
    """Return what a message or a reply holds of its files, and the entries of the whole files.

    The message or reply will be the entry `carrier_seq`, and the files will be numbered from `first_seq`. The model's
    `window` decides how much of their text it holds, and how many parts of a long picture.
    """
    texts = [_previewed_text(opened) for opened in files]
    text_count = len([text for text in texts if text])
    preview_chars = min(window // 4, MAX_PREVIEW_CHARS) // max(text_count, 1)
    pictured_count = len([opened for opened in files if opened.attached.picture])
    picture_limit = pictures_that_fit(window // 4 // max(pictured_count, 1))

    attachments: list[Attached] = []
    drafts: list[EntryDraft] = []
    for opened, text in zip(files, texts, strict=True):
        file_seq = 0
        if opened.file:
            file_seq = first_seq + len(drafts)
            drafts.append(EntryDraft(opened.file, cites=(carrier_seq,)))
        preview = text[:preview_chars]
        attached = replace(opened.attached, seq=file_seq, text=preview, more=len(text) - len(preview))
        attachments.append(replace(attached, more_pictures=attached.more_pictures[: picture_limit - 1]))
    return tuple(attachments), drafts


def voice_note_texts(files: Sequence[OpenedFile]) -> list[str]:
    """Return the words of the voice notes among the files. They become part of the message's own text."""
    voice_notes = [opened.file for opened in files if opened.attached.kind == "voice"]
    return [file.text for file in voice_notes if file and file.text]


def find_shortfalls(files: Sequence[Attached], target: e.Target) -> Iterator[tuple[str, Attached]]:
    """Yield each file that the model does not get in full, after the reason, so that the owner can be told."""
    for file in files:
        is_unseen = bool(file.picture) and not target.vision
        is_cut_short = bool(file.more) and not target.tools  # Reading the rest would take a tool.
        if file.lack:
            yield file.lack, file
        elif file.kind == "binary" and not target.tools:  # Opening it would take a command.
            yield "unknown", file
        elif is_unseen or is_cut_short:
            reason = "unseen" if file.picture else "partly"
            yield reason, file


def _holds_secret(data: bytes, redact: Callable[[str], str]) -> bool:
    raw_text = data.replace(b"\0", b"").decode("latin-1")  # Without its NULs, a secret in UTF-16 is found too.
    return redact(raw_text) != raw_text


def _previewed_text(opened: OpenedFile) -> str:
    """Return the text whose beginning the message holds. A voice note has none, as its words are the message's own."""
    if not opened.file or opened.attached.kind == "voice" or opened.attached.lack:
        return ""
    return readable_text(opened.file)
