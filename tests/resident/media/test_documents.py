"""Documents and pictures, as attachments, in the workspace and at an address."""

import base64
import io
import re

import pytest
from PIL import Image

import samples
from support.actions import act, ask, site
from support.life import dumped, extends
from support.sleep_answers import FILLER, dream
from support.standin import Answer

PROSE = "The committee met again and went through the usual business of the quarter. " * 40
BILL = "日期,项目,金额\r\n三月二日,地铁交通卡充值,100\n三月五日,本月房租和水电费,3200"


@pytest.fixture
def attach(life, tmp_path):
    def attach(name, data, text="Look."):
        """Send a file, and return the path by which a model reads it."""
        (tmp_path / name).write_bytes(data)
        life.run("say", text, "--attach", str(tmp_path / name))
        return f"#{life.entries('file')[-1]['seq']}"

    return attach


def read(path, **arguments):
    return "read", {"path": path, **arguments}


def pictures(request):
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in re.findall(r'/9j/[^"]+', dumped(request))]


def long_report():
    """Make a PDF of 200 pages and 600,000 characters."""
    remarks = {100: "The wombat99 lives in Tasmania.", 200: "The quokka77 smiles."}
    return samples.pdf(*(f"{PROSE}{remarks.get(page, '')}" for page in range(1, 201)))


def test_a_workbook_reads_alike_as_an_attachment_in_the_workspace_and_at_an_address(life, model, attach, tmp_path):
    workbook = samples.document("costs.xlsx")
    life.write("workspace/costs.xlsx", workbook)
    path = attach("costs.xlsx", workbook)
    assert "Slates, grey" in dumped(model.requests)
    pages = {"/x": (200, {"Content-Type": "application/octet-stream"}, workbook)}
    pages["/locked"] = 200, {"Content-Type": "application/pdf"}, samples.pdf("x", password="p")
    with site(pages) as server:
        life.run("grants", "add", "fetch", f"host={server.place}", "private=true", "--for", "1h")
        fetches = [act("fetch", url=server.url + page, private=True) for page in pages]
        attached, in_workspace, fetched, locked = ask(life, model, read(path), read("workspace/costs.xlsx"), *fetches)
    assert "[Sheet 2: 账单]" in attached
    assert in_workspace == attached
    assert fetched.endswith(attached)
    assert "needs a password" in locked
    life.run("save", path[1:], str(tmp_path / "saved"))
    assert (tmp_path / "saved").read_bytes() == workbook


def test_what_is_fetched_is_read_in_its_declared_encoding_despite_a_bad_byte(life, model):
    def page(content_type, head):
        start = f"<html><head>{head}</head><body><p>图书馆周一闭馆。</p><p>".encode("gbk")
        return 200, {"Content-Type": content_type}, start, b"\xcd...</p></body></html>"

    pages = {
        "/tag": page("text/html", "<meta charset=gb2312>"),
        "/header": page("text/html; charset=GBK", "<meta charset=utf-8>"),
        "/plain": page("text/plain; charset=gbk", ""),
    }
    with site(pages) as server:
        life.run("grants", "add", "fetch", f"host={server.place}", "private=true", "--for", "1h")
        said = ask(life, model, *(act("fetch", url=server.url + path, private=True) for path in pages))
    assert ["图书馆周一闭馆。" in each for each in said] == [True] * 3


def test_a_web_page_in_the_workspace_gives_its_text_and_on_request_its_source(life, model):
    life.write("workspace/a.html", "<h1>Bees</h1><script>fly()</script>")
    text, source = ask(life, model, read("workspace/a.html"), read("view-source:workspace/a.html"))
    assert text == "# Bees\n[That is the page's text. For its HTML, read the path view-source:workspace/a.html]"
    assert source == "<h1>Bees</h1><script>fly()</script>"


def test_a_file_of_an_unknown_kind_or_with_too_much_text_is_kept_whole_without_complaint(life, model, tmp_path):
    files = {"a.db": b"SQLite format 3\0" + bytes(range(256)), "b.csv": (b"x" * 999 + b"\n") * 5001}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        assert life.attempt("say", "Look.", "--attach", str(tmp_path / name)).stderr == ""
        life.run("save", str(life.entries("file")[-1]["seq"]), str(tmp_path / f"saved-{name}"))
        assert (tmp_path / f"saved-{name}").read_bytes() == data
    assert "A command may be able to open it" in dumped(model.requests[0])
    assert "Only the start of this file is here" in dumped(model.requests[1])


@pytest.mark.parametrize(("encoding", "mark"), [("gbk", ""), ("utf-16-be", "\ufeff"), ("utf-8", "\ufeff")])
def test_an_edit_changes_only_its_own_bytes(life, model, encoding, mark):
    life.write("workspace/bill.csv", (mark + BILL).encode(encoding))
    path = life.path / "workspace/bill.csv"
    path.chmod(0o640)
    edit = "write", {"path": "workspace/bill.csv", "old": "金额\n三月二日", "text": "元\n三月三日"}
    shown, _ = ask(life, model, read("workspace/bill.csv"), edit)
    assert shown == BILL.replace("\r", "")
    assert path.read_bytes() == (mark + BILL.replace("金额", "元").replace("二日", "三日")).encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640
    ask(life, model, ("write", {"path": "workspace/bill.csv", "text": "日期\n"}))
    assert path.read_bytes() == f"{mark}日期\r\n".encode(encoding)


def test_an_edit_that_would_spoil_a_file_is_refused(life, model):
    files = {"workspace/a.csv": "tea,£3\r\n".encode("cp1252"), "workspace/b.docx": samples.document("survey.docx")}
    for name, data in files.items():
        life.write(name, data)
    said = ask(life, model, *(("write", {"path": name, "old": "tea", "text": "茶"}) for name in files))
    assert "cp1252, which has no '茶'" in said[0]
    assert "no text file" in said[1]
    assert {name: (life.path / name).read_bytes() for name in files} == files


@pytest.mark.both_engines
def test_every_page_of_a_long_document_is_found_until_it_is_erased(life, model, attach):
    life.say("The committee met on Monday.")
    path = attach("report.pdf", long_report())
    assert "It has 200 pages" in dumped(model.requests[-1])
    [hit] = life.lines("recall", "wombat99")
    assert hit["text"].startswith("[Page 100]\n")
    assert [each["speaker"] for each in life.lines("recall", "committee met") if each["score"]].count("tool") == 1
    assert life.lines("recall", "committee met")[0]["speaker"] == "owner"
    found, page, beyond = ask(life, model, read(path, find="Quokka77"), read(path, page=100), read(path, page=201))
    assert "[Page 200] At offset" in found
    assert "wombat99 lives in Tasmania.\n[That is page 100 of 200." in page
    assert beyond == "Its last page is 200."
    life.run("verify")

    life.run("forget", path[1:])
    assert "wombat99" not in ask(life, model, ("recall", {"query": "Tasmania"}))[0]
    life.run("erase", path[1:], "--yes")
    assert life.files_holding("wombat99") == []
    assert life.files_holding("quokka77") == []
    life.run("verify")


def test_two_long_tables_are_read_side_by_side_within_a_window_of_128_000(life, model):
    def read_on(request):
        results = [each["content"] for each in request["messages"][-2:]]
        offsets = [re.search(r"offset (\d+)]$", result) for result in results]
        if not all(offsets):
            return Answer("They differ.")
        return Answer(calls=[read(path, offset=int(found[1])) for path, found in zip(paths, offsets, strict=True)])

    model.window = 128_000
    life.configure(model)
    paths = ["workspace/old.csv", "workspace/new.csv"]
    for path in paths:
        life.write(path, "".join(f"{row},Cedar boards,2027-03-01,{row * 7}.50,paid\n" for row in range(2000)))
    model.script(Answer(calls=[read(path) for path in paths]))
    model.default = read_on
    assert life.say("Compare them.").text == "They differ."
    assert len(model.requests) <= 8
    assert "".join(life.texts("tool_result")).count("13993.50,paid") == 2
    assert not model.refused


def test_200_pages_are_read_through_in_a_few_steps_with_a_window_of_128_000(life, model, attach):
    def read_on(request):
        last = request["messages"][-1]["content"]
        more = re.search(r"offset (\d+)\.?]", last[-400:])
        return Answer("A note.", [read(path, offset=int(more[1]))]) if more else Answer("A summary.")

    model.window = 128_000
    life.configure(model)
    path = attach("report.pdf", long_report())
    model.script(Answer(calls=[read(path)]))
    model.default = read_on
    assert life.say("Summarise it.").text == "A summary."
    parts = life.texts("tool_result")
    assert len(parts) <= 8
    assert set(re.findall(r"\[Page (\d+)]", "".join(parts))) == {str(page) for page in range(1, 201)}
    assert "say what matters" in parts[0]
    assert not model.refused


@pytest.mark.parametrize("api", ["openai", "responses", "anthropic", "ollama"])
def test_the_agent_looks_at_a_picture_in_the_workspace(life, model, api):
    life.configure(model, api, vision=True)
    life.write("workspace/chart.png", samples.picture((320, 200)))
    model.script(
        Answer(calls=[read("workspace/chart.png"), read("user.md")], thinking=None if api == "ollama" else "Hm.")
    )
    life.say("Is the chart right?", "Thanks.")
    assert [picture.size for picture in pictures(model.requests[1])] == [(320, 200)]
    assert not model.refused
    assert extends(model.requests[2], model.requests[1])
    assert life.json("context", "--at", str(life.entries("reply")[0]["seq"]))["exact"]
    assert "/9j/" not in life.run("log", "--json")


def test_a_model_that_cannot_see_is_told_so_and_one_that_can_takes_over(life, model, other):
    life.write("workspace/chart.png", samples.picture())
    assert "Your model cannot see pictures" in ask(life, model, read("workspace/chart.png"))[0]
    assert not pictures(model.requests)
    life.say("One.", "Two.", "Three.")
    life.configure_several(main=(model, {}), eyes=(other, {"vision": True}))
    model.script(Answer(calls=[read("workspace/chart.png")]))
    life.say("Look again.")
    assert pictures(other.requests[0])


def test_a_tall_screenshot_is_legible_can_be_seen_again_after_a_sleep_and_is_erased_with_its_copies(
    life, model, attach
):
    life.configure(model, vision=True)
    path = attach("chat.jpg", samples.picture((1080, 14_000), kind="JPEG"))
    assert [picture.size for picture in pictures(model.requests[0])] == [(1080, 1280)] * 8
    assert "the first 8 of its 12 pages" in dumped(model.requests[0])
    model.dream = dream(summary="A picture came.")
    life.say(FILLER, FILLER, FILLER)
    life.run("sleep")
    life.say("Hello.")
    assert not pictures(model.requests[-1])
    message = f"#{life.entries('message')[0]['seq']}"
    pointer, said = ask(life, model, read(message), read(path, page=12))
    assert f"read the paths {path}." in pointer
    assert said == "[Pictures of its pages 12 to 12, of 12.]"
    assert [picture.size for picture in pictures(model.requests[-1])] == [(1080, 580)]
    life.run("erase", path[1:], "--yes")
    assert life.files_holding("/9j/4AAQ") == []


def test_a_scan_and_a_page_of_a_pdf_can_be_looked_at(life, model, attach):
    life.configure(model, vision=True)
    attach("scan.pdf", samples.scan("red", "blue"))
    assert len(pictures(model.requests[-1])) == 2
    life.write("workspace/survey.pdf", samples.document("survey.pdf"))
    assert "Survey 勘察" in ask(life, model, read("workspace/survey.pdf", page=1))[0]
    assert len(pictures(model.requests[-1])) == 3
