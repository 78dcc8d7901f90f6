"""A program that opens one file, so that no file can crash the resident, hold it up or leave its memory large.

Its arguments are the kind, and for speech the model. It reads the file from stdin, and writes a `FileContents`.
"""

import io
import resource
import sys
from contextlib import suppress

import msgspec
from msgspec import Struct

from samestream.core.entries import FileProblem
from samestream.core.text import encodable

FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
SIDE = 1280  # pixels
MEMORY = 2**31


class FileContents(Struct, frozen=True):
    text: str = ""
    picture: bytes = b""
    lack: FileProblem | None = None


def picture(data: bytes) -> FileContents:
    """Upright, on white, and without the camera's notes, such as where it was taken."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        opened = Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        return FileContents(lack="unknown")
    except Image.DecompressionBombError:
        return FileContents(lack="too_large")
    opened.thumbnail((SIDE, SIDE))
    upright = ImageOps.exif_transpose(opened).convert("RGBA")
    ground = Image.new("RGB", upright.size, "white")
    ground.paste(upright, mask=upright)
    ground.save(out := io.BytesIO(), "JPEG", quality=85)
    return FileContents(picture=out.getvalue())


def pdf(data: bytes) -> FileContents:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        return FileContents(lack="locked")
    pages = [encodable(page.extract_text()).replace("\0", "").strip() for page in reader.pages]
    text = "\n\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(pages, 1))
    return FileContents(text) if any(pages) else FileContents(lack="no_text")


def speech(data: bytes, model: str) -> FileContents:
    try:
        from samestream.media import whisper
    except ModuleNotFoundError:
        return FileContents(lack="no_whisper")
    if (sound := whisper.decoded(data)) is None:
        return FileContents(lack="too_long")
    try:
        return FileContents(whisper.transcribed(sound, whisper.obtain(model, lambda *_: None)))
    except Exception:
        return FileContents(lack="untranscribed")


def main(kind: str, model: str = "") -> None:
    if not model:
        with suppress(ValueError, OSError):  # not every system has this limit
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    data = sys.stdin.buffer.read()
    found = speech(data, model) if model else pdf(data) if kind == "pdf" else picture(data)
    sys.stdout.buffer.write(msgspec.msgpack.encode(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
