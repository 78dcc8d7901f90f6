"""The file that a visit leaves for the next one."""

from datetime import date

import pytest
import yaml

from samestream.core.entries import Visit
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.trust import snapshots
from support.entry_builders import NOON, contract, visit_state

CLOSING = visit_state(7, Visit(contract("session")), close_reason="phrase")
SNAPSHOT = """\
visit: 7
scope: session
closed_at: '2026-05-04T12:00:00.000+00:00'
closed_by: phrase
summarised: true
topics:
- The garden
- 周末去杭州
decisions:
- Plant beans
open_threads: []
sources: [8, 11]
"""
WORDLESS = """\
visit: 7
scope: session
closed_at: '2026-05-04T12:00:00.000+00:00'
closed_by: phrase
summarised: false
topics: []
decisions: []
open_threads: []
sources: [8, 11]
"""


@pytest.mark.parametrize(
    ("audience", "path"),
    [("owner", "snapshots/2026-05-04-visit-7.yaml"), ("owner+local", "snapshots/local_only/2026-05-04-visit-7.yaml")],
)
def test_a_snapshot_is_named_for_its_day_and_visit_in_a_folder_of_its_audience(audience, path):
    assert snapshots.path_of(visit_state(7, audience=audience), date(2026, 5, 4)) == path


def test_a_snapshot_has_the_visits_facts_the_models_lists_and_its_sources():
    answer = SleepAnswer("", [], ["The garden", "周末去杭州"], ["Plant beans"], [])
    assert snapshots.text_of(CLOSING, NOON, answer, (8, 11)) == SNAPSHOT


def test_without_a_models_answer_a_snapshot_has_only_its_sources():
    assert snapshots.text_of(CLOSING, NOON, None, [8, 11]) == WORDLESS


@pytest.mark.parametrize(
    ("item", "stored"),
    [
        pytest.param(" Ask\nabout   seeds ", "Ask about seeds", id="line breaks"),
        pytest.param("seeds: #1, [soon]", "seeds: #1, [soon]", id="signs of YAML"),
        pytest.param("beans " * 50 + "and peas", "beans " * 50, id="over 300 characters"),
    ],
)
def test_each_item_is_one_short_line(item, stored):
    text = snapshots.text_of(CLOSING, NOON, SleepAnswer("", [], open_threads=[item]), [])
    assert yaml.safe_load(text)["open_threads"] == [stored]
    assert len(text.splitlines()) == len(WORDLESS.splitlines()) + 1


def test_a_model_is_told_the_time_and_the_lists_without_the_bookkeeping():
    assert snapshots.text_for_model(SNAPSHOT).split("\n") == [
        "closed_at: '2026-05-04T12:00:00.000+00:00'",
        "topics:",
        "- The garden",
        "- 周末去杭州",
        "decisions:",
        "- Plant beans",
        "open_threads: []",
    ]


@pytest.mark.parametrize("text", [WORDLESS, ""], ids=["no items", "an empty file"])
def test_a_model_is_told_nothing_of_a_snapshot_without_items(text):
    assert snapshots.text_for_model(text) == ""
