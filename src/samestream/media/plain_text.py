"""This module decodes a text file in the encoding that it was saved in. It runs in the reader's process."""

import codecs

from samestream.media.file_contents import FileContents

# These are what English and Chinese systems save. Each further one would make the guess worse for a short file.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp932", "cp1252")


def read_plain_text(data: bytes) -> FileContents:
    """Decode a file. One that is no text is `binary`."""
    import chardet

    guess = chardet.detect(
        data, max_bytes=len(data), include_encodings=ENCODINGS, no_match_encoding=None, compat_names=False
    )
    if not guess["encoding"]:
        return FileContents(kind="binary")
    encoding = _codec_that_keeps_the_mark(guess["encoding"], data)
    text = data.decode(encoding, "replace")
    if "\0" in text or not text.strip("\ufeff\ufffd"):
        return FileContents(kind="binary")
    # A file that was cut in the middle of a character can be read, but not written again as it was.
    is_exact = len(text.encode(encoding, "replace")) == len(data) and "\ufffd" not in text
    return FileContents(text, "text", encoding if is_exact else "")


def _codec_that_keeps_the_mark(encoding: str, data: bytes) -> str:
    """Name a codec that neither drops a byte order mark nor adds one."""
    if encoding == "utf-16":
        return "utf-16-be" if data.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return encoding.removesuffix("-sig")
