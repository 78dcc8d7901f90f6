"""A page's links reach a model as whole addresses. The parser opens a socket as it loads, so this is no unit test."""

from samestream.media.file_contents import RawFile
from samestream.media.page_links import MAX_LISTED_LINKS, with_links
from samestream.media.web_pages import read_web_page

PAGE = "https://a.org/docs/start.html"


def page(*targets, head=""):
    anchors = "".join(f'<a href="{target}"> Go\n on </a>' for target in targets)
    return f"<html><head>{head}</head><body><p>Text</p>{anchors}</body></html>"


def test_links_in_the_text_are_made_whole_and_the_others_listed_once():
    html = page("Bee_(insect)", "../a b?x=1&amp;y=2#top", "//b.org/", "//b.org/#again")
    assert with_links("See [bees](Bee_(insect)).", html, PAGE).splitlines() == [
        "See [bees](https://a.org/docs/Bee_(insect)).",
        "",
        "Other links:",
        "- [Go on](https://a.org/a%20b?x=1&y=2)",
        "- [Go on](https://b.org/)",
    ]


def test_what_cannot_be_fetched_is_left_out():
    assert (
        with_links("Text", page("#top", "", "mailto:bo@a.org", "javascript:go()", "http://[", "x" * 999), PAGE)
        == "Text"
    )


def test_a_page_may_name_its_base():
    assert "(https://a.org/v2/next)" in with_links("", page("next", head='<base href="/v2/">'), PAGE)


def test_the_list_has_an_end():
    assert with_links("", page(*range(1000)), PAGE).count("- [") == MAX_LISTED_LINKS


def test_an_empty_page_stays_empty():
    assert with_links("", "", PAGE) == ""


def test_a_list_between_paragraphs_is_part_of_a_fetched_page():
    sentence = "The {} way in which the engine commits is a journal, and there is a newer one, which is often better."
    paragraphs = "".join(f"<p>{sentence.format(word)}</p>" for word in ("default", "usual", "old"))
    advantages = "<p>Advantages include:</p><a name=why></a><ol><li>It is faster.</li><li>Nobody waits.</li></ol>"
    html = f"<html><body><div>{paragraphs}{advantages}<p>But there are also disadvantages.</p></div></body></html>"
    assert "It is faster." in read_web_page(RawFile(html.encode(), address=PAGE)).text
