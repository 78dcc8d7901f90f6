"""This module searches files of the home, of any size and number, for words that are being erased."""

import bz2
import gzip
import html
import lzma
import mimetypes
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from samestream.home.folder import Home

CHUNK_BYTES = 200_000
OVERLAP_BYTES = 4000  # Words that one chunk cuts off are whole in the next.
MAX_UNPACKED_BYTES = 1_000_000_000  # An archive that unpacks to more than this counts as one that cannot be searched.
MAX_ACCENTED_SHARE = 0.1  # A text in a Western encoding has no greater share of bytes beyond ASCII.

_RUN_OF_TEXT = re.compile(rb"(?:[\t\n\r -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){12,}")
_END_OF_PARAGRAPH = re.compile(r"</(?:\w+:)?(?:p|si|c|h)>")
_TAG = re.compile(r"<[^<>]*>")
_PART_OF_WORD = re.compile(r"\A[A-Za-z0-9]{1,100}")
_UTF_16_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_UNPACKERS: dict[str, Callable[[str], Any]] = {".gz": gzip.open, ".tgz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# A locked archive is a RuntimeError, and one with a name that cannot be decoded is a ValueError.
_READ_ERRORS = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class FileSearch:
    """This collects the files whose names or texts have the words, and those that could not be searched.

    `holds` tells whether a text has the words. `check_wanted` raises if the search is no longer needed.
    """

    def __init__(self, home: Home, holds: Callable[[str], bool], check_wanted: Callable[[], None]) -> None:
        self.holding: set[str] = set()
        self.failed: set[str] = set()
        self._home = home
        self._holds = holds
        self._check_wanted = check_wanted

    def search_folder(self, top: str, skips: Callable[[str], bool]) -> None:
        """Search all below a folder of the home, but for Git's own files. Links are not followed."""
        for folder, subfolders, file_names in os.walk(self._home.path / top, onerror=self._note_failure):
            if ".git" in subfolders:
                subfolders.remove(".git")
            folder_name = os.path.relpath(folder, self._home.path)
            for file_name in file_names:
                if not skips(f"{folder_name}/{file_name}"):
                    self.search_file(f"{folder_name}/{file_name}")

    def search_file(self, name: str) -> None:
        self._check_wanted()
        path = os.path.join(self._home.path, name)
        try:
            if not stat.S_ISREG(os.lstat(path).st_mode):
                return
            if self._holds(os.path.splitext(name.partition("/")[2])[0]) or any(map(self._holds, self._texts_of(path))):
                self.holding.add(name)
        except FileNotFoundError:
            return  # It was deleted meanwhile.
        except _READ_ERRORS:  # The erase names the file as one that it could not search.
            self.failed.add(name)

    def _note_failure(self, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.failed.add(os.path.relpath(error.filename, self._home.path) + "/")

    def _texts_of(self, path: str) -> Iterator[str]:
        """Yield a file's text in chunks. Office documents are archives of XML, in which a tag can split a word."""
        if _is_media(path):
            return
        if unpack := _UNPACKERS.get(os.path.splitext(path)[1].lower()):
            with unpack(path) as file:
                for text in self._chunks_of(file):
                    if file.tell() > MAX_UNPACKED_BYTES:
                        raise EOFError
                    yield text
            return
        if not zipfile.is_zipfile(path):
            with open(path, "rb") as file:
                yield from self._chunks_of(file)
            return
        with zipfile.ZipFile(path) as archive:
            yield from archive.namelist()
            members = [member for member in archive.infolist() if not _is_media(member.filename)]
            if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise zipfile.BadZipFile
            for member in members:
                with archive.open(member) as file:
                    yield from map(_without_tags if member.filename.endswith("ml") else str, self._chunks_of(file))

    def _chunks_of(self, file: IO[bytes]) -> Iterator[str]:
        chunk = file.read(CHUNK_BYTES)
        encoding = _UTF_16_MARKS.get(chunk[:2])
        is_first = True
        while chunk:
            self._check_wanted()
            following = file.read(CHUNK_BYTES)
            for text in _readings_of(chunk + following[:OVERLAP_BYTES], encoding):
                # The end of a word that was cut off must not pass for a word.
                yield text if is_first else _PART_OF_WORD.sub("", text)
            chunk = following
            is_first = False


def _is_media(name: str) -> bool:
    """Return whether a file is a picture, a sound or a film, in which no text can be found."""
    media_type = mimetypes.guess_type(name)[0] or ""
    # TypeScript has the suffix of a format of films, and SVG is text.
    return media_type.startswith(("image/", "audio/", "video/")) and not name.lower().endswith((".svg", "ts", ".m3u"))


def _readings_of(chunk: bytes, encoding: str | None) -> Iterator[str]:
    """Yield a chunk's text. Of a file that is no text, only longer runs count, since noise has many short words."""
    if not encoding and b"\0" in chunk:
        yield b" | ".join(_RUN_OF_TEXT.findall(chunk)).decode(errors="replace")
        return
    text = chunk.decode(encoding or "utf-8", errors="replace")
    yield text
    # What is not UTF-8 may be as Windows saves Chinese or Western text. A chunk's ends may just cut a character.
    if not encoding and "\ufffd" in (text if len(chunk) < OVERLAP_BYTES else text[3:-1]):
        yield chunk.decode("gb18030", errors="replace")
        if len(chunk.decode("ascii", errors="ignore")) >= (1 - MAX_ACCENTED_SHARE) * len(chunk):
            yield chunk.decode("cp1252", errors="replace")


def _without_tags(markup: str) -> str:
    return html.unescape(_TAG.sub("", _END_OF_PARAGRAPH.sub("\n", markup)))
