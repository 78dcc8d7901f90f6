"""The search of the home's files for words that are being erased."""

import gzip
import lzma
import zipfile

import pytest
from pytest import param

from samestream.core.erasure.text_matches import SoughtText
from samestream.home.folder import Home
from samestream.memory.file_search import CHUNK_BYTES, FileSearch


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


def searched(workspace, words="loan"):
    search = FileSearch(Home(workspace.parent), SoughtText(words).is_in, lambda: None)
    search.search_folder("workspace", skips=lambda _: False)
    return search


@pytest.mark.parametrize(
    ("name", "content", "is_found"),
    [
        param("a.txt", b"x " * 3_000_000 + b"loan", True, id="at the end of a large file"),
        param("a.txt", b" " * (CHUNK_BYTES - 2) + b"loan", True, id="across two chunks"),
        param("a.txt", b" " * (CHUNK_BYTES - 2) + b"unloan", False, id="a word that a chunk cuts"),
        param("a.txt", "a loan".encode("utf-16"), True, id="in UTF-16"),
        param("a.db", b"\0\1the loan is due soon\0", True, id="text in a binary file"),
        param("a.db", b"\0\1loan\2", False, id="noise in a binary file"),
        param("a.log.gz", gzip.compress(b"bees " * 50 + b"loan"), True, id="packed with gzip"),
        param("a.xz", lzma.compress(b"bees " * 50 + b"loan"), True, id="packed with xz"),
        param("a.ts", b"// loan", True, id="TypeScript"),
        param("my loan.jpg", b"\0", True, id="a picture's name"),
        param("a.jpg", b"the loan is due soon", False, id="a picture is not read"),
    ],
)
def test_words_are_found_in_files_of_any_size(workspace, name, content, is_found):
    (workspace / name).write_bytes(content)
    assert bool(searched(workspace).holding) is is_found


@pytest.mark.parametrize(
    ("words", "content", "is_found"),
    [
        ("张三丰", "姓名,金额\n张三丰,300".encode("gbk"), True),
        ("Müller", "name,sum\nMüller,300".encode("cp1252"), True),
        ("Ann", b"\xb0\xa1\xc4\xd1\xd1\xa1", False),
    ],
)
def test_words_are_found_in_the_encodings_of_windows(workspace, words, content, is_found):
    (workspace / "a.csv").write_bytes(content)
    assert bool(searched(workspace, words).holding) is is_found


def test_words_are_found_in_an_office_document_though_a_tag_splits_them(workspace):
    with zipfile.ZipFile(workspace / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", "<w:p><w:t>A</w:t></w:p><w:p><w:t>lo</w:t><w:t>an</w:t></w:p>")
    assert searched(workspace).holding == {"workspace/a.docx"}


def test_no_number_of_files_ends_the_search(workspace):
    for number in range(5100):
        (workspace / f"{number}.txt").write_text("loan")
    assert len(searched(workspace).holding) == 5100


def test_an_archive_that_cannot_be_read_is_named(workspace):
    with zipfile.ZipFile(workspace / "a.zip", "w") as archive:
        archive.writestr("a.txt", "bees and owls")
    (workspace / "a.zip").write_bytes((workspace / "a.zip").read_bytes().replace(b"bees", b"bats"))
    assert searched(workspace).failed == {"workspace/a.zip"}
