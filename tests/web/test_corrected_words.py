"""What the pages show of a correction."""

import pytest

from support.corrections import LEEDS, YORK
from support.sleep_answers import FILLER, dream

pytestmark = pytest.mark.xdist_group("web_stream")


def test_a_corrected_summary_and_a_hit_on_old_words_say_so(tab, life, model):
    life.write("silt/sister.md", LEEDS)
    life.say(LEEDS, FILLER * 3, "Well.")
    model.dream = dream(summary=LEEDS)
    life.run("sleep")
    life.write("silt/sister.md", YORK)
    tab.say("And now?")
    tab.shows("The summary was brought up to date with a correction")
    tab.get_by_role("searchbox").fill("Leeds")
    tab.keyboard.press("Enter")
    tab.shows("Since corrected, on ", ".hits")
    tab.shows("in silt/sister.md.", ".hits")
