"""What the reader makes of each kind of file."""

import io
import zipfile

import pytest
from PIL import Image
from pypdf import PdfWriter
from pytest import param

import samples
from samestream.media import archives
from samestream.media.file_contents import RawFile
from samestream.media.formats import as_utf8_text, read_any

BILL = "日期,项目,金额\r\n三月二日,地铁交通卡充值,100\r\n"


def read(data, name="", **known):
    file = RawFile(data, name, **known)
    return as_utf8_text(file) or read_any(file)


def opened(picture):
    return Image.open(io.BytesIO(picture))


@pytest.mark.parametrize("name", ["survey.docx", "survey.doc", "survey.epub"])
def test_a_document_is_known_by_its_bytes_and_keeps_its_tables(name):
    text = read(samples.document(name), "download").text
    assert "The roof needs new slates." in text
    assert "| Slates 瓦片 | 420 |" in text


def test_a_word_in_a_document_is_not_broken_up_by_an_escape():
    assert read(rb"{\rtf1 The key is sk-_ab_c-d_.\par}").text == "The key is sk-_ab_c-d_.\n"


def test_a_slide_show_is_read_too():
    with zipfile.ZipFile(io.BytesIO(samples.document("talk.pptx"))) as talk:
        parts = {name: talk.read(name).replace(b"presentation.main", b"slideshow.main") for name in talk.namelist()}
    assert "New slates" in read(samples.archive(parts)).text


def test_a_pdf_has_its_chinese_under_a_page_number():
    assert read(samples.document("survey.pdf")).text.startswith("[Page 1]\nHEADERTEXT\nSurvey 勘察\n")


@pytest.mark.parametrize("name", ["costs.xlsx", "costs.xls", "costs.ods"])
def test_a_workbook_has_exact_values_hidden_rows_and_the_names_of_cells(name):
    assert read(samples.document(name)).text.splitlines() == [
        "Sheets: Costs (6 rows), 账单 (2 rows), Empty (0 rows)",
        "",
        "[Sheet 1: Costs]",
        "row,A,B,C,D,E",
        "3,,Item,Cost,Due,Share",
        '4,,"Slates, grey",420.555,2027-03-01,0.25',
        "6,,Sum,841.11,,",
        "",
        "[Sheet 2: 账单]",
        "row,A,B",
        "1,地铁,100",
        "2,hidden,1",
        "",
        "[Sheet 3: Empty]",
    ]


def test_slides_have_their_numbers_and_notes():
    assert read(samples.document("talk.pptx")).text == (
        "[Slide 1]\nRoof\nNew slates\n\n[Slide 2]\nNo title here\n\n[Slide 3]\n预算\n420 元\nNotes: Ask the roofer."
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (BILL, "gbk"),
        ("你好", "gbk"),
        ("圖書館週一閉館，請改天再來。", "big5"),
        ("item,price\r\ntea,£3\r\n", "cp1252"),
        ("\ufeff" + BILL, "utf-16-le"),
        ("\ufeff" + BILL, "utf-16-be"),
        ("Café opens at eight\r\n", "utf-16-le"),
        ("\ufeff" + BILL, "utf-8"),
    ],
)
def test_a_text_is_decoded_so_that_it_can_be_written_again_as_it_was(text, encoding):
    contents = read(text.encode(encoding))
    assert contents.text == text
    assert contents.text.encode(contents.encoding) == text.encode(encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_text_that_was_cut_within_a_character_is_read_but_not_offered_for_an_edit(encoding):
    contents = read((BILL * 3 + "完").encode(encoding)[:-1])
    assert contents.text.startswith(BILL * 3)
    assert not contents.encoding


@pytest.mark.parametrize("name", ["statement.HTML", "statement.xls"])
def test_a_saved_page_gives_all_that_it_shows(name):
    page = '<meta charset="gbk"><style>p{}</style><nav>余额</nav><script>x()</script><table><tr><th>地铁<td>100</table>'
    text = read(page.encode("gbk"), name).text
    assert "余额" in text
    assert "地铁" in text
    assert not {"<", "{", "("} & set(text)


def test_an_archive_lists_its_files_and_gives_the_text_of_each():
    files = {
        "bill.csv": BILL.encode("gbk"),
        "in/survey.docx": samples.document("survey.docx"),
        "photo.png": samples.picture(),
        "inner.zip": samples.archive({"deep.txt": "wombat"}),
        "broken.docx": b"PK\3\4 nonsense",
        "__MACOSX/._bill.csv": b"\0",
    }
    text = read(samples.archive(files)).text
    assert text.startswith("A zip archive of 5 files:\n1. bill.csv (")
    assert f"[File 1: bill.csv]\n{BILL.strip()}" in text
    assert "[File 2: in/survey.docx]\n# Survey 勘察" in text
    assert "[File 3: photo.png]\n(It has no text.)" in text
    assert "[File 4: inner.zip]\n(It has no text.)" in text
    assert "[File 5: broken.docx]\n(It could not be opened.)" in text


def test_names_in_an_archive_from_chinese_windows_are_read():
    packed = samples.archive({"XXXXXXXX.txt": "One."}).replace(b"XXXXXXXX", "三月账单".encode("gbk"))
    assert "[File 1: 三月账单.txt]\nOne." in read(packed).text


@pytest.mark.parametrize(
    "data", [samples.archive({"a.txt": "x" * 2000}), samples.document("survey.docx")], ids=["zip", "docx"]
)
def test_what_would_unpack_past_the_limit_is_not_opened(data, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1999)
    assert read(data).lack == "unpacks_large"


@pytest.mark.parametrize(
    "data",
    [samples.document("locked.docx"), samples.document("locked.zip"), samples.pdf("x", password="p")],
    ids=["docx", "zip", "pdf"],
)
def test_a_file_with_a_password_is_known_for_one(data):
    assert read(data).lack == "locked"


@pytest.mark.parametrize("data", [b"SQLite format 3\0" + bytes(range(256)), b"\xff\xfe\0"], ids=["database", "scrap"])
def test_a_file_of_another_kind_is_no_problem(data):
    contents = read(data)
    assert contents.kind == "binary"
    assert not contents.lack


def test_a_heic_picture_is_converted():
    [picture] = read(samples.document("red.heic")).pictures
    assert opened(picture).size == (96, 64)
    assert opened(picture).getpixel((9, 9))[0] > 240


@pytest.mark.parametrize(
    ("size", "page", "sizes", "count"),
    [
        param((1080, 2400), 0, [(576, 1280)], 1, id="one screen of a phone"),
        param((1080, 14_000), 0, [(1080, 1280)] * 8, 12, id="a tall screenshot"),
        param((1080, 14_000), 11, [(1080, 1280), (1080, 580)], 12, id="its end"),
        param((2560, 7000), 0, [(1280, 1280), (1280, 1280), (1280, 1060)], 3, id="a whole web page"),
        param((2000, 100), 0, [(1280, 100), (780, 100)], 2, id="a wide strip"),
    ],
)
def test_a_long_picture_is_cut_into_parts_that_can_be_read(size, page, sizes, count):
    contents = read(samples.picture(size, kind="JPEG"), page=page)
    assert [opened(picture).size for picture in contents.pictures] == sizes
    assert contents.picture_count == count


def test_a_scan_gives_pictures_of_its_pages():
    contents = read(samples.scan("red", "lime", "blue"), page=2)
    assert contents.picture_count == 3
    assert [opened(picture).getpixel((99, 99))[2] > 200 for picture in contents.pictures] == [False, True]


def test_a_long_pdf_begins_with_its_outline():
    writer = PdfWriter(clone_from=io.BytesIO(samples.pdf(*["Bees."] * 20)))
    hives = writer.add_outline_item(title="Hives", page_number=2)
    writer.add_outline_item(title="Frames\n[Page 1]", page_number=6, parent=hives)
    saved = io.BytesIO()
    writer.write(saved)
    outline = "Outline of the 20 pages:\n- Hives: page 3\n  - Frames [Page 1]: page 7"
    assert read(saved.getvalue()).text.startswith(f"{outline}\n\n[Page 1]\nBees.")
