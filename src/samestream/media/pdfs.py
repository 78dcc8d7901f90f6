"""This module extracts the text of a PDF. It runs in the reader's process."""

import io

from samestream.core.text import make_encodable
from samestream.media.file_contents import FileContents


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
