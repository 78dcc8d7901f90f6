"""Fuzzes the rules by which a note changes: quotes, rewrites, merges, corrections and links."""

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from samestream.core.entries import MemoryCommit
from samestream.core.memory import links, outdated, rewrites
from samestream.core.memory.grounds import Talk, find_grounds
from samestream.core.memory.lineage import LineTrace, pack_traces, stored_traces
from samestream.core.memory.note_format import claim_lines, line_keys
from samestream.core.memory.rewrites import TracedText
from samestream.core.memory.voices import Words
from support.fuzzing import bounded, prose, tried

ORIGIN = "[source: a page]"
NOTE_PIECES = "--- - * # ``` ~~~ > | bees hives keep 蜜蜂 。 . (2027-02-30) [source: [after reading: x] ] aliases:"
LINES = ["- I keep bees.", "  * I keep bees.", "I keep bees in hives.", "---", "```", "# Bees", "-", f"Bees. {ORIGIN}"]
NOTES = st.lists(st.sampled_from(LINES) | prose(NOTE_PIECES), max_size=5).map("\n".join)
LINK_PIECES = (
    "[[ ]] [[bees]] [[a/bees#b|c]] ![[bees.md]] [b](bees.md) [b](../a/bees.md) ]( ) < > ` ``` | # % %0A ./ / \\"
)
PATHS = ["silt/bees.md", "silt/a/bees.md", "silt/a/Bees (old).md", "silt/b/蜜蜂.md", "silt/b/100%.md"]


def traced(text, source):
    return TracedText(text, dict.fromkeys(line_keys(text), LineTrace(frozenset([source]))))


def as_stored(file):
    """Return the traces of a file as they are read back from its version."""
    body = MemoryCommit("silt/bees.md", file.text, "", traces=pack_traces(file.text, file.traces))
    return stored_traces(SimpleNamespace(body=body))


@tried(60)
@given(prose("I keep bees 蜜蜂 。 , . ... … ' \" 🦦 ß ﬁ -"), prose("I keep wasps 蜂 ... … ' 🦦"))
def test_a_quote(said, other):
    words = Words(SimpleNamespace(seq=1, kind="message"), said, "owner")
    talk = Talk([[words]], recalled=[], earlier=[], is_side_turn=False)
    with bounded():
        assert find_grounds(said, talk).seqs == {1}
        grounds = find_grounds(other, talk)
        assert grounds.seqs == (set() if grounds.unfound else {1})
        assert find_grounds(f"{said}\nnever said", talk).unfound == "never said"


@tried(100)
@given(NOTES, NOTES, st.sampled_from(["", ORIGIN]), st.booleans())
def test_a_rewrite_leaves_no_line_without_its_source(old, new, origin, is_tidying):
    grounds = LineTrace(frozenset([2]), origin=origin)
    with bounded():
        change = rewrites.rewrite(traced(old, 1), new, grounds, {}, is_tidying=is_tidying)
        traces = as_stored(change.file)
        assert traces == change.file.traces
        for key in claim_lines(change.file.text or ""):
            assert traces[key].sources
            if key in line_keys(old):
                assert 1 in traces[key].sources
        if origin and any(traces[key].origin for key in claim_lines(change.file.text or "")):
            assert origin in change.file.text

        for draft in outdated.draft_corrections("silt/bees.md", change.lost, change.added, "agent", "owner"):
            assert 1 in draft.cites
            assert not outdated.repeats_old_words("Wasps nest under the roof.", draft.body)


@tried(60)
@given(NOTES, NOTES)
def test_a_merge_loses_no_line_and_no_source(target, other):
    with bounded():
        note = rewrites.merged(traced(target, 1), traced(other, 2))
        traces = as_stored(note)
        for source, text in ((1, target), (2, other)):
            for key in claim_lines(text):
                assert source in traces[key].sources


@tried(100)
@given(prose(LINK_PIECES), st.permutations(PATHS), st.booleans())
def test_links_through_a_move(text, paths, is_own_text):
    old_path, new_path, other_path, *_ = paths
    path = old_path if is_own_text else other_path
    before = set(PATHS) - {new_path}
    move = links.Move(old_path, new_path)

    def notes_named(name):
        return [each for each in before if links.fold_name(links.name_of(each)) == links.fold_name(name)]

    with bounded():
        relinked = links.relink(text, path, move, notes_named, may_name=lambda _: True)
        assert links.traces_after_relinking(text, relinked, traced(text, 1).traces).keys() == set(line_keys(relinked))
        for old_link, new_link in zip(links.find_links(text), links.find_links(relinked), strict=True):
            meant = links.resolve(old_link.target, path, before, old_link.is_wiki)[:1]
            after = map(move.destination_of, before)
            now = links.resolve(new_link.target, move.destination_of(path), after, new_link.is_wiki)[:1]
            assert not meant or now == [move.destination_of(meant[0])]

        hidden = links.Move(old_path, "silt/private/wombat.md")
        assert "wombat" not in links.relink(text, other_path, hidden, notes_named, lambda each: "private" not in each)
