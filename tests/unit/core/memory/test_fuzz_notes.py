"""Fuzzes the rules that read notes and sentences. Any input gives a value or a SamestreamError, and soon."""

from datetime import date

from hypothesis import given

from samestream.core.identity import handshake
from samestream.core.memory import evidence, notes
from samestream.core.recall import terms
from samestream.core.symbols import forms, reports
from samestream.core.trust import snapshots, visits
from support.fuzzing import bounded, prose, tried


@tried(60)
@given(prose('--- - # ( ) changed until 2027-02-30 , . / .. ~ silt/ .md user I not means 我 。 ? " 「 🦦 ‍ 🏴 bye'))
def test_notes_sentences_and_forms(text):
    today = date(2027, 3, 1)
    with bounded():
        for each in notes.statements(notes.unexpired(text, today)):
            assert notes.is_dated(notes.line(notes.undated(each), today, each).replace("\n", ""))
        path = notes.placed(text, text, ["silt/a/b.md"]) or "user.md"
        if path not in ("user.md", "soul.md", "identity.md"):
            assert notes.is_note(path)
            assert ".." not in path.split("/")
        notes.front_matter(text)
        notes.subject(text)
        snapshots.gist(text)
        terms.keywords(text)
        evidence.agrees_on_denial(text, evidence.without_questions(text))
        evidence.can_stand_as_note(text)
        visits.is_farewell(text)
        reports.picked(reports.SymbolReport(quote=text))
        forms.is_form(text)
        handshake.halves(text)
        key = forms.key(text)
        assert not key or forms.holds(key, key)
