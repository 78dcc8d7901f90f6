"""This module reads Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files. It runs in the reader's process."""

import re

from samestream.media import document_repairs
from samestream.media.file_contents import FileContents
from samestream.media.slides import read_slides
from samestream.media.spreadsheets import read_workbook

# Office keeps an encrypted document of any kind in a stream of this name.
ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
# Nothing renders this Markdown, and a backslash within a word would hide it from a search, or a key from redaction.
MARKDOWN_ESCAPE = re.compile(r"\\([_*~`<\[\]])")


def read_office_document(data: bytes) -> FileContents | None:
    """Read a document, which is known by its bytes. Return None if it is of none of these kinds."""
    import anydoc

    match anydoc.format_from_bytes(data):
        case None | "pdf":
            return FileContents(kind="document", lack="locked") if ENCRYPTED_STREAM in data else None
        case "xlsx" | "ods":
            return read_workbook(document_repairs.repair_workbook(data))
        case "docx":
            return _read_as_markdown(document_repairs.repair_word(data))
        case "epub":
            return _read_as_markdown(document_repairs.repair_book(data))
        case "pptx":
            return read_slides(data) or _read_as_markdown(data)
        case _:
            return _read_as_markdown(data)


def _read_as_markdown(data: bytes) -> FileContents:
    import anydoc

    try:
        # The library can send a scanned PDF to its makers. It is given no PDF, and is told never to.
        markdown = anydoc.to_markdown_bytes(data, ocr="reject")
    except anydoc.EncryptedError:
        # The file's `lack` says so.
        return FileContents(kind="document", lack="locked")
    except anydoc.ResourceLimitError:
        # The file's `lack` says so.
        return FileContents(kind="document", lack="unpacks_large")
    return FileContents(MARKDOWN_ESCAPE.sub(r"\1", markdown), "document")
