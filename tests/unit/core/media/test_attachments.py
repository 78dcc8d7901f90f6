"""Files that come with a message or go with a reply."""

import pytest
from pytest import param

from samestream.core.entries import Attached, EntryDraft, File
from samestream.core.media.attachments import (
    IncomingFile,
    OpenedFile,
    bytes_of,
    decode_text,
    file_to_keep,
    find_shortfalls,
    prepare_for_ledger,
    readable_text,
    recording_kind,
    safe_file_name,
    voice_note_texts,
)
from support.entry_builders import target

PHOTO = Attached("a.jpg", "picture", picture=b"jpeg")
BINARY = b"\xff\xd8\xff"


def redact(text):
    return text.replace("sk-123", "[secret]")


def opened(text, kind="text", lack=None):
    return OpenedFile(Attached("a", kind, lack=lack), File("a", text))


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        param("桂林 trip.pdf", "桂林 trip.pdf", id="harmless"),
        param("../photos/a.jpg", "a.jpg", id="folders"),
        param("C:\\photos\\a.jpg", "a.jpg", id="folders on Windows"),
        param("a\n\0\x1b\x7f.txt", "a.txt", id="control characters"),
        param(" .hidden. ", "hidden", id="dots and blanks at the ends"),
        param("caf\udce9.txt", "caf?.txt", id="a stray byte"),
        param("n" * 200 + ".txt", "n" * 116 + ".txt", id="a long name keeps its suffix"),
        param("..", "file", id="only dots"),
        param("photos/", "file", id="only a folder"),
    ],
)
def test_a_name_is_made_one_harmless_part_of_a_path(name, plain):
    assert safe_file_name(name) == plain


@pytest.mark.parametrize(("data", "text"), [("桂林".encode(), "桂林"), (b"", ""), (b"a\0b", None), (BINARY, None)])
def test_text_is_utf8_without_nul(data, text):
    assert decode_text(data) == text


@pytest.mark.parametrize(
    ("name", "data", "voice", "kind"),
    [
        ("note.ogg", BINARY, True, "voice"),
        ("note.pdf", b"%PDF-1.7", True, "voice"),
        ("song.MP3", BINARY, False, "audio"),
        ("paper.mp3", b"%PDF-1.7", False, None),
        ("photo.jpg", BINARY, False, None),
    ],
)
def test_a_recording_is_known_by_its_suffix(name, data, voice, kind):
    assert recording_kind(IncomingFile(name, data, voice)) == kind


@pytest.mark.parametrize(
    ("data", "text", "file"),
    [
        param("桂林".encode(), "", File("a", "桂林"), id="a text file has no data"),
        param(b"key sk-123", "", File("a", "key [secret]"), id="a text file with a secret"),
        param(b"<p>Words.", "Words.", File("a", "Words.", b"<p>Words."), id="a web page keeps its markup"),
        param(BINARY, "", File("a", "", BINARY), id="a picture"),
        param(b"%PDF-1.7", "Words.", File("a", "Words.", b"%PDF-1.7"), id="a pdf that is all ascii"),
        param(b"%PDF-1.7", "key sk-123", File("a", "key [secret]"), id="a secret in a pdf's text"),
        param(b"%PDF-1.7 sk-123", "Words.", File("a", "Words."), id="a secret in a pdf's bytes"),
        param(BINARY + b"sk-123", "", None, id="a secret in a file without text"),
        param("sk-123".encode("utf-16"), "", None, id="a secret in utf-16"),
    ],
)
def test_of_a_file_that_holds_a_secret_only_the_text_is_kept_without_it(data, text, file):
    assert file_to_keep("a", data, text, redact) == file


@pytest.mark.parametrize("data", [b"words", BINARY])
def test_a_secret_is_taken_out_of_a_files_name(data):
    assert file_to_keep("sk-123.bin", data, "", redact).name == "[secret].bin"


def test_a_files_content_is_its_data_or_else_its_text():
    assert bytes_of(File("a.pdf", "Words.", b"%PDF-")) == b"%PDF-"
    assert bytes_of(File("a.txt", "桂林")) == "桂林".encode()


def test_a_text_is_read_without_its_byte_order_mark_and_with_plain_line_ends():
    assert readable_text(File("a.txt", "\ufeffone\r\ntwo\r\n")) == "one\ntwo\n"


def test_each_kept_file_gets_the_next_seq_and_cites_its_carrier():
    taken = [opened("one"), OpenedFile(Attached("b", lack="too_large")), opened("two")]
    held, drafts = prepare_for_ledger(taken, 5, 6)
    assert [each.seq for each in held] == [6, 0, 7]
    assert drafts == [EntryDraft(File("a", "one"), cites=(5,)), EntryDraft(File("a", "two"), cites=(5,))]


@pytest.mark.parametrize(
    ("lengths", "window", "previews"),
    [
        param([100], 400, [(100, 0)], id="just fits"),
        param([101], 400, [(100, 1)], id="a quarter of the window"),
        param([9000], 10**6, [(8000, 1000)], id="8000 at most"),
        param([80, 0, 30], 400, [(50, 30), (0, 0), (30, 0)], id="shared among the files with text"),
        param([80], 0, [(0, 80)], id="no window"),
        param([], 400, [], id="no files"),
    ],
)
def test_a_message_holds_the_start_of_each_text_and_counts_the_rest(lengths, window, previews):
    held, _ = prepare_for_ledger([opened("字" * length) for length in lengths], 1, 2, window)
    assert [(len(each.text), each.more) for each in held] == previews


@pytest.mark.parametrize(("window", "count"), [(4000, 1), (18_000, 3), (10**6, 8)])
def test_a_message_holds_as_many_parts_of_a_long_picture_as_suit_the_window(window, count):
    long_picture = Attached("a", "picture", picture=b"1", more_pictures=(b"2",) * 7, pages=20)
    [held], _ = prepare_for_ledger([OpenedFile(long_picture)], 1, 2, window)
    assert len(held.pictures) == count


def test_a_preview_is_of_the_readable_text():
    held, _ = prepare_for_ledger([opened("\ufeffa\r\nbcd")], 1, 2, 12)
    assert held == (Attached("a", "text", 2, "a\nb", 2),)


@pytest.mark.parametrize(
    "taken", [opened("Words.", "voice"), opened("Words.", lack="damaged")], ids=["voice", "damaged"]
)
def test_a_voice_note_or_an_unreadable_file_has_no_preview(taken):
    [held], _ = prepare_for_ledger([taken], 1, 2, 400)
    assert held.text == ""
    assert held.more == 0


def test_only_the_transcripts_of_voice_notes_are_the_senders_own_words():
    silent = [opened("", "voice"), OpenedFile(Attached("b", "voice", lack="no_voice"))]
    assert voice_note_texts(
        [opened("Hello.", "voice"), opened("A song.", "audio"), *silent, opened("你好", "voice")]
    ) == [
        "Hello.",
        "你好",
    ]


@pytest.mark.parametrize(
    ("file", "model", "reasons"),
    [
        param(PHOTO, target(vision=True), [], id="a picture that is seen"),
        param(PHOTO, target(), ["unseen"], id="a picture that is not"),
        param(Attached("a", "text", more=9), target(), [], id="a long text that can be read on"),
        param(Attached("a", "text", more=9), target(tools=False), ["partly"], id="a long text that cannot"),
        param(Attached("a", "text"), target(tools=False), [], id="a short text"),
        param(Attached("a", "binary"), target(), [], id="a file that a command can open"),
        param(Attached("a", "binary"), target(tools=False), ["unknown"], id="one that nothing can"),
        param(Attached("a", "pdf", lack="locked"), target(vision=True), ["locked"], id="an unreadable file"),
    ],
)
def test_the_sender_is_told_what_the_model_does_not_get(file, model, reasons):
    assert list(find_shortfalls([file], model)) == [(reason, file) for reason in reasons]
