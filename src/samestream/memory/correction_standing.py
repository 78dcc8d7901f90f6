"""This module finds out whether a correction still stands, and where its file is now."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from samestream.core.entries import Audience, Correction, Entry, MemoryCommit
from samestream.core.memory import note_paths, versions
from samestream.core.memory.batches import batch_of
from samestream.core.memory.lineage import is_rewording
from samestream.core.memory.outdated import OldWords, old_words_of, plain_sentences, sentences_in, wording_of
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.memory.standing_corrections import StandingCorrection, are_noted_again, sources_of_old_words
from samestream.core.recall.excerpts import best_excerpt
from samestream.core.trust.audiences import HEARS_EVERYTHING, hears
from samestream.ledger.store import Ledger
from samestream.memory import recall
from samestream.memory.version_chain import walk_versions

MAX_LATER_VERSIONS = 100  # This many of a file's newest versions are searched for a move or an undo.
MAX_MOVES = 10
NOTES_SEARCHED_FOR_A_LINE = 5
MAX_COMPARED_CHARS = 10_000  # Of a longer file, only the stretch that is most like the old words is compared.


class _FileHistory(NamedTuple):
    """This is what has happened at one path since some entry."""

    now: Entry | None
    then: Entry | None  # This version was current at that entry. It is None if it lies too far back.
    is_undone: bool  # That version has been taken back.
    move: Entry | None  # This version moved the file away.


def standing_of(ledger: Ledger, entry: Entry, listener: Audience) -> StandingCorrection | None:
    """Return a correction as it now stands for a listener, or None if it no longer does or they may not hear of it."""
    correction = entry.body
    if not isinstance(correction, Correction) or not hears(listener, entry.audience):
        return None
    if ledger.forgotten_among([entry.seq]):
        return None
    history = _history_since(ledger, correction.path, entry.seq)
    if history.is_undone:
        return None

    trail = _follow_moves(ledger, history)
    old_words = old_words_of(correction)
    sentences = _sentences_near(trail[-1] if trail else None, old_words)
    earlier_sentences = set(_sentences_near(history.then, old_words))
    new_sentences = [wording_of(sentence) for sentence in sentences if sentence not in earlier_sentences]
    if are_noted_again(old_words, new_sentences) or _was_only_cut(ledger, entry, correction, history.then):
        return None

    # Of a file that has moved out of the listener's hearing, they learn only that it is gone.
    heard = [version for version in trail if hears(listener, version.audience)]
    last_heard = heard[-1] if heard else None
    return StandingCorrection(
        entry=entry,
        old_words=old_words,
        sources=sources_of_old_words(old_words, ledger.get_many(correction.outdated)),
        path=versions.path_of(last_heard) or correction.path,
        is_deleted=versions.text_of(last_heard) is None,
        standing_sentences=[wording_of(sentence) for sentence in sentences],
    )


def _history_since(ledger: Ledger, path: str, seq: int) -> _FileHistory:
    now = ledger.version(path)
    undone: set[int] = set()
    move = None
    for version in islice(walk_versions(ledger, now), MAX_LATER_VERSIONS):
        if version.seq <= seq:
            return _FileHistory(now, version, version.seq in undone, move)
        if version.seq in undone or not isinstance(version.body, MemoryCommit):
            continue
        undone.add(version.body.undoes)
        if version.body.moved_to:
            move = version
    return _FileHistory(now, None, is_undone=False, move=move)


def _follow_moves(ledger: Ledger, history: _FileHistory) -> list[Entry]:
    """Return the versions that moved a file on, oldest first, and last its current version."""
    trail: list[Entry] = []
    while history.move and isinstance(history.move.body, MemoryCommit) and len(trail) < MAX_MOVES:
        trail.append(history.move)
        history = _history_since(ledger, history.move.body.moved_to, history.move.seq)
    return [*trail, history.now] if history.now else trail


def _sentences_near(version: Entry | None, old_words: Sequence[OldWords]) -> list[str]:
    keywords = [keyword for old in old_words for keyword in old.keywords]
    return sentences_in(best_excerpt(versions.text_of(version) or "", keywords, MAX_COMPARED_CHARS))


def _was_only_cut(ledger: Ledger, entry: Entry, correction: Correction, version: Entry | None) -> bool:
    """Return whether the line that a version took out is in another file, as when it was cut and pasted there.

    The agent may have taken it out as untrue and overlooked a copy, so then the other file must have gained it since.
    """
    if is_rewording(correction.old, correction.new):
        return False
    hits = recall.search_notes(ledger, correction.old, HEARS_EVERYTHING, NOTES_SEARCHED_FOR_A_LINE)
    texts = [(hit.path, hit.text) for hit in hits if hit.path and note_paths.is_note(hit.path)]
    texts += [(path, versions.text_of(ledger.version(path)) or "") for path in PERSONA_FILES]

    old_sentences = plain_sentences([correction.old])
    pasted: set[str] = set()
    for path, text in texts:
        copies = old_sentences & plain_sentences([text])
        if copies and entry.actor != "owner":
            before = _history_since(ledger, path, batch_of(version or entry)).then
            copies -= plain_sentences([versions.text_of(before) or ""])
        pasted |= copies
    return pasted == old_sentences
