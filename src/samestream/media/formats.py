"""This module tells what kind of file some bytes are, and has them read accordingly.

A file is known by its bytes and not by its name, since a bank's "Excel file" may be a web page, and an address may have
no suffix. Apart from `as_utf8_text`, all of this runs in the reader's process.
"""

import re

from msgspec.structs import replace

from samestream.core.media.attachments import PDF_SIGNATURE, decode_text
from samestream.core.media.file_limits import cut_to_limit
from samestream.core.text import make_encodable
from samestream.media.archives import read_archive, unpacks_too_large
from samestream.media.file_contents import FileContents, RawFile
from samestream.media.office_documents import read_office_document
from samestream.media.pdfs import read_pdf
from samestream.media.pictures import read_picture
from samestream.media.plain_text import read_plain_text
from samestream.media.web_pages import decode_as_declared, read_web_page

ZIP_SIGNATURE = b"PK\x03\x04"
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
RTF_SIGNATURE = b"{\\rtf"
OFFICE_SIGNATURES = (ZIP_SIGNATURE, OLD_OFFICE_SIGNATURE, RTF_SIGNATURE)
WEB_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
# Many programs export a web page under one of these names, because Office opens it.
DISGUISED_PAGE_SUFFIXES = (".xls", ".doc")
MARKUP_START = re.compile(rb"(\xef\xbb\xbf)?\s*<")


def as_utf8_text(file: RawFile) -> FileContents | None:
    """Return a file that is plain text in UTF-8, for which no library and so no process is needed."""
    if file.data.startswith((PDF_SIGNATURE, *OFFICE_SIGNATURES)) or _is_web_page(file) or _declares_encoding(file):
        return None
    text = decode_text(file.data)
    return None if text is None else FileContents(text, "text", "utf-8")


def read_any(file: RawFile) -> FileContents:
    """Read a file of any kind. Its text is made fit for the ledger."""
    contents = _read_document(file) or _read_other(file)
    if contents.kind == "text" and not file.address:
        return contents
    text = cut_to_limit(make_encodable(contents.text).replace("\0", ""))
    if not (text.strip() or contents.pictures or contents.picture_count or contents.lack or contents.kind == "binary"):
        return FileContents(kind=contents.kind, lack="no_text")
    return replace(contents, text=text)


def _read_document(file: RawFile) -> FileContents | None:
    """Read a PDF, an office document or a web page. Return None for anything else."""
    if file.data.startswith(PDF_SIGNATURE):
        return read_pdf(file.data, file.page)
    if file.data.startswith(ZIP_SIGNATURE) and unpacks_too_large(file.data):
        return FileContents(kind="document", lack="unpacks_large")
    if file.data.startswith(OFFICE_SIGNATURES):
        return read_office_document(file.data)
    if _is_web_page(file):
        return read_web_page(file)
    return None


def _read_other(file: RawFile) -> FileContents:
    if file.data.startswith(ZIP_SIGNATURE):
        return read_archive(file.data, _read_member)
    if _declares_encoding(file) and b"\0" not in file.data:
        return FileContents(decode_as_declared(file.data, file.content_type), "text")
    return read_picture(file.data, max(file.page, 1)) or read_plain_text(file.data)


def _read_member(file: RawFile) -> FileContents:
    """Read the text of a file in an archive. A picture or a further archive has none."""
    return as_utf8_text(file) or _read_document(file) or read_plain_text(file.data)


def _is_web_page(file: RawFile) -> bool:
    if file.as_source:
        return False
    if file.address:
        return "html" in (file.content_type or "text/html").partition(";")[0].lower()
    name = file.name.lower()
    is_disguised = name.endswith(DISGUISED_PAGE_SUFFIXES) and MARKUP_START.match(file.data) is not None
    return name.endswith(WEB_PAGE_SUFFIXES) or is_disguised


def _declares_encoding(file: RawFile) -> bool:
    return "charset=" in file.content_type.lower()
