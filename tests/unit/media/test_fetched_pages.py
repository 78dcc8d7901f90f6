"""A fetched page reaches a model with all its content first, and with its links as whole addresses."""

import pytest

from samestream.media.fetched_pages import MAX_LISTED_LINKS
from samestream.media.file_contents import RawFile
from samestream.media.web_pages import MAX_FETCHED_PAGE_BYTES, read_web_page

PAGE = "https://a.org/docs/start.html"


def fetched(html):
    return read_web_page(RawFile(html.encode(), address=PAGE)).text


def links(*targets):
    return "".join(f'<a href="{target}"> Go\n on </a>' for target in targets)


def test_links_in_the_text_are_made_whole_and_the_others_listed_once():
    menu = links("Bee_(insect)", "../a b?x=1&amp;y=2#top", "//b.org/", "//b.org/#again")
    assert fetched(f'<nav>{menu}</nav><p>See <a href="Bee_(insect)" title="Bee">bees</a>.').splitlines() == [
        "See [bees](https://a.org/docs/Bee_(insect)).",
        "",
        "Other links:",
        "- [Go on](https://a.org/a%20b?x=1&y=2)",
        "- [Go on](https://b.org/)",
    ]


def test_what_cannot_be_fetched_is_no_link():
    assert "](" not in fetched(links("#top", "", "mailto:bo@a.org", "javascript:go()", "http://[", "x" * 999))


def test_a_page_may_name_its_base():
    assert "(https://a.org/v2/next)" in fetched(f'<base href="/v2/">{links("next")}')


def test_the_list_has_an_end():
    assert fetched(f"<nav>{links(*range(MAX_LISTED_LINKS + 9))}</nav>").count("- [") == MAX_LISTED_LINKS


def test_a_page_that_is_cut_says_so():
    text = fetched(f"<p>Bees.<script>{'x' * MAX_FETCHED_PAGE_BYTES}</script><p>Wasps.")
    assert text == "(Only the first 3,000,000 bytes of this page were read.)\n\nBees."


def test_an_empty_page_stays_empty():
    assert fetched("") == ""


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<h2><span>1.</span> Overview</h2>", "## 1. Overview"),
        ("<a name=why></a><ol><li>It is faster.<li>Nobody waits.</ol>", "1. It is faster.\n2. Nobody waits."),
        ("<p><b>PRAGMA busy_timeout = </b><i>milliseconds</i>", "busy_timeout =** *milliseconds*"),
        ("<pre>int <a href=/open>open</a>(*name);</pre>", "```\nint open(*name);\n```"),
        ("<form><table><tr><th>Tea<tr><td>£4</table></form>", "| £4 |"),
        ("<aside>Never on a network disk.</aside>", "Never on a network disk."),
        ("<article>Bees<footer>By the keeper</footer></article>", "By the keeper"),
        ("<section>Plan<footer>Price: $40</footer></section>", "Price: $40"),
        ("<nav><a href=/a>Home</a><h1>Bees</h1>", "# Bees"),
        ("<ul>" + "".join(f"<li><a href=/news#{n}>Version {n}</a>" for n in range(5)) + "</ul>", "Version 4"),
        ("10<sup>6</sup> bees", "10^6 bees"),
        ("<table><tr><td>Roof<td><img alt=Yes src=y.png></table>", "| Roof | (picture: Yes) |"),
        ("<table><tr><td rowspan=2>Mon<td>9<tr><td>10</table>", "| Mon | 9 |\n|  | 10 |"),
        ("Code <input value=XK42><input type=hidden value=a><input type=password value=b>.", "Code [XK42]."),
        ("<input type=checkbox checked> Tea <input type=checkbox> Jam", "[x] Tea [ ] Jam"),
        ("<select><option>Tea<option selected>Jam</select>", "[Tea][Jam (chosen)]"),
        ("<p hidden>Sold out</p>", "(hidden) Sold out"),
        pytest.param("<font size=2>line<br>" * 600 + "The end", "The end", id="never closed"),
        ("<main>Monday</main><main>Tuesday</main>", "Tuesday"),
    ],
)
def test_no_content_is_dropped(html, shown):
    assert shown in fetched(f"<body><p>Some prose comes first.</p>{html}<p>More follows.</p></body>")


@pytest.mark.parametrize(
    "html",
    [
        f"<div>Shop {links(1)}</div><main><nav>Home</nav><div role=main>Bees.</div></main><p>Cookies?",
        f"<div><ul><li>{links(1, 2)}<li>{links(3, 4)}</ul></div><p>Bees.</p><footer>© 2026</footer>",
        f"<main> </main><nav>{links(1)}</nav><script>go()</script><p>Bees.",
    ],
)
def test_menus_come_last(html):
    assert fetched(html).startswith("Bees.\n\nOther links:\n- [Go on](https://a.org/docs/1)")
