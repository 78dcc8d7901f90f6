"""This program reads one file, so that no file can crash the resident, hold it up or leave its memory large.

Its arguments are the file's kind and, for speech, the Whisper model. It reads the file from stdin, and writes a
`FileContents` to stdout as MessagePack. Each library is imported where it is used, because the resident imports this
module too, and because one run needs only one of them.
"""

import io
import resource
import sys
from contextlib import suppress

import msgspec
from msgspec import Struct

from samestream.core.entries import FileProblem
from samestream.core.text import make_encodable

PICTURE_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
MAX_SIDE_PIXELS = 1280
JPEG_QUALITY = 85
MAX_MEMORY_BYTES = 2**31


class FileContents(Struct, frozen=True):
    """This holds what was read from a file: its text, or its picture as a JPEG, or in `lack` why it gave neither."""

    text: str = ""
    picture: bytes = b""
    lack: FileProblem | None = None


def read_picture(data: bytes) -> FileContents:
    """Convert a picture to a small, upright JPEG on white, without metadata such as where it was taken."""
    from PIL import Image, ImageOps, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(data), formats=PICTURE_FORMATS)
    except UnidentifiedImageError:
        # The file is in none of the picture formats, and its `lack` says so.
        return FileContents(lack="unknown")
    except Image.DecompressionBombError:
        # Unpacking it would take too much memory, and its `lack` says so.
        return FileContents(lack="too_large")
    image.thumbnail((MAX_SIDE_PIXELS, MAX_SIDE_PIXELS))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    # Only the pixels are copied to the new image, which is what leaves the metadata behind.
    canvas = Image.new("RGB", upright.size, "white")
    canvas.paste(upright, mask=upright)
    jpeg = io.BytesIO()
    canvas.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return FileContents(picture=jpeg.getvalue())


def read_pdf(data: bytes) -> FileContents:
    """Extract a PDF's text, with a heading for each page. There is no OCR, so a scan has no text."""
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(data))
    # Many encrypted files only restrict printing or editing, and open with an empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        return FileContents(lack="locked")
    pages = [make_encodable(page.extract_text()).replace("\0", "").strip() for page in reader.pages]
    if not any(pages):
        return FileContents(lack="no_text")
    text = "\n\n".join(f"[Page {number}]\n{page}" for number, page in enumerate(pages, start=1))
    return FileContents(text)


def read_speech(data: bytes, model: str) -> FileContents:
    """Transcribe a recording with Whisper, which is first downloaded if it is not here yet."""
    try:
        from samestream.media import whisper
    except ModuleNotFoundError:  # The `voice` extra is not installed.
        return FileContents(lack="no_whisper")
    samples = whisper.decode_audio(data)
    if samples is None:
        return FileContents(lack="too_long")
    try:
        model_folder = whisper.prepare_model(model, lambda *_: None)
        return FileContents(whisper.transcribe(samples, model_folder))
    except Exception:
        # The recording was decoded, so the fault is the model's. A crash would be reported as a damaged file.
        return FileContents(lack="untranscribed")


def main(kind: str, model: str = "") -> None:
    """Read the file on stdin. Only pictures and PDFs get a limit on memory, since Whisper may need more."""
    if not model:
        # Not every system has this limit. The parent's time limit holds in any case.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    data = sys.stdin.buffer.read()
    if model:
        contents = read_speech(data, model)
    elif kind == "pdf":
        contents = read_pdf(data)
    else:
        contents = read_picture(data)
    sys.stdout.buffer.write(msgspec.msgpack.encode(contents))


if __name__ == "__main__":
    main(*sys.argv[1:])
