"""This module reads Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files. It runs in the reader's process."""

from samestream.media.file_contents import FileContents
from samestream.media.slides import read_slides
from samestream.media.spreadsheets import read_workbook

# Office keeps an encrypted document of any kind in a stream of this name.
ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def read_office_document(data: bytes) -> FileContents | None:
    """Read a document, which is known by its bytes. Return None if it is of none of these kinds."""
    import anydoc

    match anydoc.format_from_bytes(data):
        case None | "pdf":
            return FileContents(kind="document", lack="locked") if ENCRYPTED_STREAM in data else None
        case "xlsx" | "ods":
            return read_workbook(data)
        case "pptx":
            return read_slides(data)
        case file_format:
            try:
                # The library can send a scanned PDF to its makers. It is given no PDF, and is told never to.
                return FileContents(anydoc.to_markdown_bytes(data, file_format, ocr="reject"), "document")
            except anydoc.EncryptedError:
                # The file's `lack` says so.
                return FileContents(kind="document", lack="locked")
            except anydoc.ResourceLimitError:
                # The file's `lack` says so.
                return FileContents(kind="document", lack="unpacks_large")
