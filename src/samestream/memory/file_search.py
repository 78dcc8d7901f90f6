"""This module searches files of the home, of any size and number, for words that are being erased."""

import html
import mimetypes
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO

from samestream.home.folder import Home

CHUNK_BYTES = 200_000
OVERLAP_BYTES = 4000  # Words that one chunk cuts off are whole in the next.
MAX_UNPACKED_BYTES = 1_000_000_000  # An archive that unpacks to more than this counts as one that cannot be searched.

_RUN_OF_TEXT = re.compile(rb"(?:[\t\n\r -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){12,}")
_END_OF_PARAGRAPH = re.compile(r"</(?:\w+:)?(?:p|si|c|h)>")
_TAG = re.compile(r"<[^<>]*>")
_PART_OF_WORD = re.compile(r"\A[A-Za-z0-9]{1,100}")
_UTF_16_MARKS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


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
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):  # A locked archive is a RuntimeError.
            self.failed.add(name)

    def _note_failure(self, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.failed.add(os.path.relpath(error.filename, self._home.path) + "/")

    def _texts_of(self, path: str) -> Iterator[str]:
        """Yield a file's text in chunks. Office documents are archives of XML, in which a tag can split a word."""
        if _is_media(path):
            return
        if not zipfile.is_zipfile(path):
            with open(path, "rb") as file:
                yield from self._chunks_of(file)
            return
        with zipfile.ZipFile(path) as archive:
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
            text = _decode(chunk + following[:OVERLAP_BYTES], encoding)
            # The end of a word that was cut off must not pass for a word.
            yield text if is_first else _PART_OF_WORD.sub("", text)
            chunk = following
            is_first = False


def _is_media(name: str) -> bool:
    """Return whether a file is a picture, a sound or a film, in which no text can be found."""
    media_type = mimetypes.guess_type(name)[0] or ""
    # TypeScript has the suffix of a format of films, and SVG is text.
    return media_type.startswith(("image/", "audio/", "video/")) and not name.lower().endswith((".svg", "ts", ".m3u"))


def _decode(chunk: bytes, encoding: str | None) -> str:
    """Return a chunk's text. Of a file that is no text, only longer runs count, since noise has many short words."""
    if encoding or b"\0" not in chunk:
        return chunk.decode(encoding or "utf-8", errors="replace")
    return b" | ".join(_RUN_OF_TEXT.findall(chunk)).decode(errors="replace")


def _without_tags(markup: str) -> str:
    return html.unescape(_TAG.sub("", _END_OF_PARAGRAPH.sub("\n", markup)))
