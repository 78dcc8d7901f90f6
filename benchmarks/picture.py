"""This script draws the README's picture: the real pages, on the tests' scripted story.

./run python benchmarks/picture.py docs/bench.png
"""

import sys

import homes
from support import example_life
from support.browser import Tab, chromium
from support.life import Life
from support.sleep_answers import dream
from support.standin import Answer, StandIn
from support.standin.telegram import Telegram
from talk import prose

SCROLL = "line => line.closest('.scroller > div').scrollTop += line.getBoundingClientRect().top - 256"


def main(target: str) -> None:
    """Live the story, open the bench's page, and save a screenshot of it."""
    with homes.fresh() as home, StandIn() as model, Telegram() as telegram, chromium() as browser:
        life = Life(home)
        example_life.configure(life, model, telegram)
        model.dream = dream(summary="The owner is planning a spring of woodwork.")
        for turns in (9, 14, 11):  # These earlier days fill the chart.
            model.script(*(Answer(prose(f"answer {n}", 40 + n * 37 % 90)) for n in range(turns)))
            life.say(*(prose(f"message {n}", 20) for n in range(turns)))
            life.run("sleep")
        life.run("forget", "--since", "2000", "--yes")
        example_life.live(life, model, telegram, home)
        tab = Tab(browser, viewport={"width": 1180, "height": 860}, device_scale_factor=1.5).sign_in(life)
        tab.visit("bench")
        tab.locator(".sizes > svg").wait_for()
        tab.locator(".asleep .passage").wait_for()
        tab.locator(".line", has_text=example_life.BEES).first.evaluate(SCROLL)
        tab.locator(".latest").evaluate("button => button.remove()")
        tab.screenshot(path=target)


if __name__ == "__main__":
    main(sys.argv[1])
