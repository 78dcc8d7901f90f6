"""No output of a model admits a symbol without the owner's words, over seeded random talks."""

from hypothesis import given, settings
from hypothesis import strategies as st

from samestream.core.entries import Entry, EvidenceType, Message, Reply
from samestream.core.symbols import lifecycle
from samestream.core.symbols import reports as symbols_reports
from samestream.core.symbols.glance import glance_of

FORMS = ["🦦", "🦥", "ok", "小灰"]
WORDS = ["Hello.", "ok then", "我累了", "What now?", "yes", "🦦 day", "not 🦦"]
IDLE = ["Hello.", "我累了", "What is 2+2?"]  # None of these holds a form.
UNQUOTED = "Hmm"  # No report quotes any part of this.
reports = st.builds(
    symbols_reports.SymbolReport, st.sampled_from(FORMS), st.sampled_from(EvidenceType.__args__),
    st.sampled_from([*WORDS, *FORMS, "", "?", "."]),
    st.sampled_from(["", "tired", "slow"]), positive_affect=st.booleans(), user_designated_symbol=st.booleans(),
)  # fmt: skip
outputs = st.lists(reports | st.sampled_from([*WORDS, *FORMS, "From now on 🦥 means slow. yes"]), max_size=25)


class Talk:
    def __init__(self):
        self.entries = []

    def add(self, body, actor, cites=()):
        kind = type(body).__struct_config__.tag
        seq = len(self.entries) + 1
        self.entries.append(Entry(seq, seq * 20_000_000, kind, 1, 0, "owner", actor, 1, 1, cites, b"", b"", b"", body))

    @property
    def known(self):
        return lifecycle.fold_signs(self.entries)

    def hear(self, text, actor="owner"):
        self.add(Message(text, "", "", ""), actor)

    def put_out(self, output, small=False):
        if isinstance(output, str):
            return self.add(Reply(output), "agent")
        said = symbols_reports.talk_with_owner([type("Row", (), {"entry": entry}) for entry in self.entries])
        for draft in symbols_reports.signs_for_report(
            output, symbols_reports.ReportContext(said, self.known, 0, 10**12, None, small)
        ):
            self.add(draft.body, draft.actor, draft.cites)

    def in_use(self):
        return {key for key, each in self.known.items() if each.status in lifecycle.IN_USE}


@settings(max_examples=300)
@given(st.lists(outputs, max_size=4), st.lists(st.sampled_from(["Let 🦥 mean slow. yes", "ok 小灰"]), max_size=3))
def test_no_model_output_admits_a_symbol_or_changes_the_glance_without_the_owners_words(said, others):
    talk = Talk()
    talk.hear("🦦 day")
    talk.put_out(symbols_reports.SymbolReport("🦦", "explicit_request", "🦦 day", "tired"))
    talk.hear("Hello.")
    before = glance_of(talk.known.values())
    for n, text in enumerate(others):
        talk.hear(text, ("guest", "tool")[n % 2])
    for output in (each for turn in said for each in (*turn, None)):
        if output:
            talk.put_out(output)
        else:
            # A direct answer to a turn with the form is the model's to judge, so the words it can quote come later.
            talk.hear(UNQUOTED)
            talk.put_out("Go on.")
            talk.hear(IDLE[len(talk.entries) % len(IDLE)])
        assert talk.in_use() == {"🦦"}
        assert glance_of(talk.known.values()) == before
        assert before.glyph == "🦦"
        assert talk.known["🦦"].status == "emerging"
        assert str(talk.known["🦦"].meaning) == "tired"


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(WORDS), outputs), max_size=4), st.booleans())
def test_each_step_up_rests_on_a_message_of_its_own(turns, small):
    talk = Talk()
    for text, said in turns:
        talk.hear(text)
        for output in said:
            talk.put_out(output, small)
    if small:
        assert not talk.in_use()
    for life in talk.known.values():
        cited = {each.cites[0] for each in life.events if each.status in lifecycle.IN_USE and each.actor == "owner"}
        assert all(talk.entries[seq - 1].actor == "owner" for seq in cited)
        assert len(cited) >= {"emerging": 1, "established": 2}.get(life.status, 0)
