"""Fuzzes a model's answer to a sleep. Any input gives a value or a SamestreamError, and soon."""

import json

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from samestream.core.sleep.answers import parse_answer
from samestream.core.sleep.sentence_picks import keep_only_owners_words
from support.fuzzing import bounded, damaged, mutated, tried


@tried(40)
@given(st.data())
def test_a_models_answer_to_a_sleep(data):
    symbol = {"form": "🦦", "type": "user_reuse", "quote": "🦦", "positive_affect": True}
    text = json.dumps(
        mutated({"summary": "So.", "topics": ["a"], "notes": ["I keep bees."], "symbols": [symbol]}, data.draw)
    )
    for each in (text, damaged(text.encode(), data.draw).decode(errors="replace")):
        with bounded():
            parsed = parse_answer(each, str)
            checked = keep_only_owners_words(parsed, [], []) if parsed else parsed
            assert msgspec.json.encode(checked)
