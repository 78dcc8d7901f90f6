"""Corrections: which changes to a file make older words untrue, and where those words are repeated."""

from collections.abc import Iterable, Sequence

from samestream.core.entries import Actor, Audience, Correction, EntryDraft
from samestream.core.memory.lineage import Traces, is_rewording, likeness
from samestream.core.memory.note_format import without_date, without_origin
from samestream.core.recall.terms import split_keywords, split_terms

MAX_CORRECTION_CHARS = 500


def draft_corrections(path: str, lost: Traces, added: Traces, actor: Actor, audience: Audience) -> list[EntryDraft]:
    """Return a correction for each line that a change has taken out of a file, unless it was only continued."""
    drafts = []
    for old, old_trace in lost.items():
        if not _is_statement(old) or _is_continued(old, added):
            continue
        new = _successor(old, list(added))
        new_sources = added[new].sources if new else frozenset()
        body = Correction(
            path, old[:MAX_CORRECTION_CHARS], new[:MAX_CORRECTION_CHARS], outdated=tuple(sorted(old_trace.sources))
        )
        drafts.append(EntryDraft(body, actor, tuple(sorted(old_trace.sources | new_sources)), audience))
    return drafts


def repeats_old_words(sentence: str, correction: Correction) -> bool:
    """Return whether a sentence is a copy of the corrected line, and has what was taken out but not what was put in."""
    old = _bare(correction.old)
    new = _bare(correction.new)
    terms = set(split_terms(sentence))
    taken_out = set(split_keywords(old)) - set(split_terms(new))
    put_in = set(split_terms(new)) - set(split_terms(old))
    if taken_out and taken_out.isdisjoint(terms):
        return False
    if put_in and put_in <= terms:
        return False
    return is_rewording(old, sentence)


def _is_statement(text_line: str) -> bool:
    """Return whether a line can say something, as a heading or a rule cannot."""
    return not text_line.startswith("#") and bool(split_terms(text_line))


def _is_continued(old: str, added: Iterable[str]) -> bool:
    beginning = _bare(old).rstrip(".。")
    return any(new.startswith(beginning) and not new[len(beginning) :][:1].isalnum() for new in added)


def _successor(old: str, added: Sequence[str]) -> str:
    """Return the line that took an old one's place: the only new one, or else one that rewords it."""
    if len(added) == 1:
        return added[0]
    closest = max(added, key=lambda new: likeness(old, new), default="")
    return closest if is_rewording(old, closest) else ""


def _bare(text_line: str) -> str:
    return without_date(without_origin(text_line))
