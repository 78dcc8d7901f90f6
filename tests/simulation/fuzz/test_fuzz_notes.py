"""Fuzzes the rules that read notes and sentences. Any input gives a value or a SamestreamError, and soon."""

from datetime import date

from hypothesis import given

from samestream.core.identity.pairing_codes import split_pairing_code
from samestream.core.memory import note_paths
from samestream.core.memory.note_format import (
    front_matter_of,
    make_dated_line,
    split_statements,
    without_date,
)
from samestream.core.memory.passing_notes import without_expired_lines
from samestream.core.recall import terms
from samestream.core.sleep.sentence_picks import complete_pick
from samestream.core.symbols import forms, reports
from samestream.core.trust import snapshots
from samestream.core.trust.closing_phrases import is_farewell
from support.fuzzing import bounded, prose, tried


@tried(60)
@given(prose('--- - # ( ) changed until 2027-02-30 , . / .. ~ silt/ .md user I not means 我 。 ? " 「 🦦 ‍ 🏴 bye'))
def test_notes_sentences_and_forms(text):
    today = date(2027, 3, 1)
    with bounded():
        for each in split_statements(without_expired_lines(text, today)):
            assert "\n" not in make_dated_line(without_date(each), today)
        path = note_paths.safe_note_path(text)
        if path:
            assert note_paths.is_note(path)
            assert ".." not in path.split("/")
        front_matter_of(text)
        note_paths.name_from_sentence(text)
        snapshots.text_for_model(text)
        terms.split_keywords(text)
        is_farewell(text)
        complete_pick(reports.SymbolReport(quote=text))
        forms.is_form(text)
        split_pairing_code(text)
        key = forms.key_of(text)
        assert not key or forms.contains_form(key, key)
