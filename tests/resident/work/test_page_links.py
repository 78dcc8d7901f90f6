"""A page's links reach a model as whole addresses. The parser opens a socket as it loads, so this is no unit test."""

from samestream.media.page_links import MAX_LISTED_LINKS, with_links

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
