"""This benchmark prints the times of the web pages with 1,000 and 1,000,000 entries, in Chromium.

    ./run python benchmarks/web.py

The lives are those of `scale.py`. A first view runs from navigation, through the handshake, to the frame that shows the
rows. A scroll runs from reaching the top to the frame with older rows. Times are medians of 21, taken in turns, on the
page's own clock. It runs for some minutes.
"""

from contextlib import ExitStack
from functools import partial

import homes
import install
import report
from measures import interleaved
from scale import grow, pile_up
from support.browser import Tab, chromium
from support.life import Life
from support.standin import Answer, StandIn
from talk import prose

PILES = {"1,000 entries": 0, "1,000,000": 999_000}
WATCH = """window.framed = (test) => new Promise((done) => {
    const look = () => requestAnimationFrame(() => (test() ? done(performance.now()) : look()));
    look();
});
window.shown = framed(() => document.querySelector(".speech, .pair .passage"));"""
SCROLL = """async () => {
    const first = () => document.querySelector("[data-seq]").dataset.seq;
    const [was, began] = [first(), performance.now()];
    document.querySelector(".scroller > div").scrollTop = 0;
    return (await framed(() => first() !== was)) - began;
}"""


def first_view(place: str, tab: Tab) -> float:
    """Return the milliseconds from navigation to the frame that shows the rows."""
    tab.goto("about:blank")
    tab.visit(place)
    return tab.evaluate("shown")


def scroll(place: str, tab: Tab) -> float:
    """Return the milliseconds of the fourth scroll in a row, by when the page holds all the rows that it will."""
    first_view(place, tab)
    for _ in range(3):
        tab.evaluate(SCROLL)
    return tab.evaluate(SCROLL)


def main() -> None:
    """Build both lives, time their pages, and count the rows that a long scroll leaves on the page."""
    install.compile_samestream()
    with StandIn(strict=False) as model, ExitStack() as stack:
        model.default = Answer(prose("answer", 60))
        tabs = []
        lives = [stack.enter_context(homes.fresh(homes.standing_in(model.url, 4000))) for _ in PILES]
        browser = stack.enter_context(chromium())
        for home, entries in zip(lives, PILES.values(), strict=True):
            pile_up(home, entries)
            grow(home, model)
            tabs.append(Tab(browser).sign_in(Life(home)))
            tabs[-1].add_init_script(WATCH)
        measures = {
            "first view of the stream": partial(first_view, "stream"),
            "first view of history beside bench": partial(first_view, "bench"),
            "first view of a linked entry": partial(first_view, "stream?seq=500"),
            "scrolling the stream": partial(scroll, "stream"),
            "scrolling beside the bench": partial(scroll, "bench"),
        }
        print(f"| ms | {' | '.join(PILES)} | ratio |\n|---|--:|--:|--:|")
        for name, measure in measures.items():
            few, many = interleaved(21, *(partial(measure, tab) for tab in tabs))
            print(f"| {name} | {few:.0f} | {many:.0f} | {many / few:.2f} |", flush=True)
        row_counts = []
        for _ in range(100):
            tabs[-1].evaluate(SCROLL)
            row_counts.append(tabs[-1].locator("[data-seq]").count())
        print(f"\nMost rows on the page over 100 scrolls: {max(row_counts)}. Chromium {browser.version}.")
    print(report.hardware())


if __name__ == "__main__":
    main()
