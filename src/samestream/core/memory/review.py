"""Review: the rules that decide whether a change which the agent proposes to its memory is made.

The rules look at who spoke, what was in view, and who may hear the file. They never judge the wording: the safeguard
against a wrong note is that the owner sees it, can trace it, and can take it back. `ReviewReason` explains each reason.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from samestream.core.bench.tokens import TokenRates
from samestream.core.entries import Audience, Candidate, Correction, Entry, ReviewReason, Verdict
from samestream.core.memory.grounds import Grounds, Talk, find_quote
from samestream.core.memory.lineage import LineTrace, Traces, is_rewording
from samestream.core.memory.note_format import (
    claim_lines,
    line_keys,
    without_date,
    without_front_matter,
)
from samestream.core.memory.outdated import is_continued, repeats_old_words
from samestream.core.memory.persona_files import CHARACTER_FILES, PERSONA_FILES
from samestream.core.memory.rewrites import Rewrite, TracedText
from samestream.core.memory.voices import Words
from samestream.core.trust import audiences

MAX_WAITING_CANDIDATES = 100  # No more than this many changes wait for the owner.


class Ruling(NamedTuple):
    """A verdict with its reason."""

    verdict: Verdict
    why: ReviewReason | None = None


class FileFacts(NamedTuple):
    """What review must know of the file that a change is to."""

    path: str
    before: TracedText
    audience: Audience
    is_edited_since: bool = False  # The owner has changed it since the model was asked.
    default_lines: Collection[str] = ()  # A new home has these lines in it, so they are nobody's words.


class ReviewContext(Struct, frozen=True):
    """All that review needs to know besides the change and its file."""

    talk: Talk
    audience: Audience  # This is the narrowest of all that the model has seen.
    policy: Literal["auto", "ask"]
    may_change_persona: bool
    is_persona_public: bool  # Some group hears the persona.
    persona_file_tokens: int  # The agent may fill a persona file only this far, since it is in every request.
    has_met_outside_text: bool = False  # A page, a file or a guest's words have entered this life, however long ago.
    corrections: Sequence[Entry] = ()  # These were made before this turn or sleep, or by others during it.
    # While imported history is distilled, this has the lines of the file that were not made from it.
    newer_lines: Collection[str] = ()


def review_write(file: FileFacts, change: Rewrite, grounds: Grounds, unread: bool, context: ReviewContext) -> Ruling:
    """Rule on a new text for a file. `unread` says that it takes out lines which the model has not seen."""
    refusal = _refusal_of_place(file, context) or _refusal_of_write(file, change, grounds, unread, context)
    if refusal:
        return Ruling("reject", refusal)
    if _takes_owners_lines(file, change.lost, grounds, context.talk):
        return Ruling("wait", "by_hand")
    if file.path in PERSONA_FILES and _may_be_planted(file, change, grounds, context):
        return Ruling("wait", "exposed")
    return _ruling_on_sound_change(file, context)


def review_move(source: FileFacts, target: FileFacts, context: ReviewContext) -> Ruling:
    """Rule on moving a note, or merging it into another. Its lines stay as they are, so no source is needed."""
    refusal = _refusal_of_place(target, context)
    if refusal:
        return Ruling("reject", refusal)
    if source.is_edited_since or target.is_edited_since:
        return Ruling("reject", "edited")
    talk = context.talk
    is_asked_for = not talk.is_side_turn and not talk.is_exposed and _has_owner_spoken(talk)
    if _is_begun_by_hand(source.before) and not is_asked_for:
        return Ruling("wait", "by_hand")
    return _ruling_on_sound_change(target, context)


def review_pick(
    file: FileFacts, sentence: str, said: Words, corrections: Sequence[Entry], policy: Literal["auto", "ask"]
) -> Ruling:
    """Rule on adding one of the owner's own sentences to a note."""
    if _is_corrected_since(Grounds([said], is_quoted=True), [sentence], (), corrections):
        return Ruling("reject", "struck")
    if file.audience == "shared":
        return Ruling("wait", "wider")
    return Ruling("wait", "policy") if policy == "ask" else Ruling("commit")


def is_same_question(earlier: Candidate, later: Candidate) -> bool:
    """Return whether a candidate takes the place of one that waits: it is for the same passage, or adds all it does."""
    if earlier.verdict != "wait" or (earlier.path, earlier.old) != (later.path, later.old):
        return False
    if earlier.to or later.to:
        return bool(earlier.to and later.to)
    earlier_keys = set(line_keys(earlier.text))
    only_adds = earlier_keys.issuperset(line_keys(earlier.old))
    return not only_adds or earlier_keys.issubset(line_keys(later.text))


def wipes_file(file: FileFacts, change: Rewrite) -> bool:
    """Return whether a new text keeps nothing of what the file says, as when a model meant only to add to it."""
    claims = [key for key in claim_lines(file.before.text or "") if key not in file.default_lines]
    kept_keys = change.file.traces
    return bool(claims) and not any(is_rewording(key, kept) for key in claims for kept in kept_keys)


def _is_begun_by_hand(note: TracedText) -> bool:
    """Return whether the owner wrote a note's first line, and so most likely chose its name and its place."""
    keys = line_keys(without_front_matter(note.text or ""))
    return not keys or note.traces.get(keys[0], LineTrace()).by_hand


def _refusal_of_place(file: FileFacts, context: ReviewContext) -> ReviewReason | None:
    """Return why nothing may be written to that file now, whatever it says."""
    if file.path in PERSONA_FILES and not context.may_change_persona:
        return "contract"
    if not audiences.hears(audiences.of_path(file.path), context.audience):
        return "wider"
    return None


def _refusal_of_write(
    file: FileFacts, change: Rewrite, grounds: Grounds, unread: bool, context: ReviewContext
) -> ReviewReason | None:
    """Return what the model must mend before it tries again."""
    talk = context.talk
    if file.is_edited_since:
        return "edited"
    if unread:
        return "unread"
    if grounds.unfound:
        return "unquoted"
    if change.sourceless:
        return "sourceless"
    if _is_corrected_since(grounds, change.fresh, change.lost, context.corrections):
        return "struck"
    if any(key in context.newer_lines and not is_continued(key, change.fresh) for key in change.lost):
        return "older"
    if _overfills(file, change, context.persona_file_tokens):
        return "full"
    if file.path == "user.md" and talk.is_side_turn and talk.is_exposed and not grounds.is_quoted:
        return "needs_quote"  # A quote would spare the owner a question.
    return None


def _ruling_on_sound_change(file: FileFacts, context: ReviewContext) -> Ruling:
    """Commit a change, unless others would hear it or the owner wants to see every one."""
    if file.audience == "shared" and file.path not in PERSONA_FILES:
        return Ruling("wait", "wider")
    if file.audience == "shared" and context.is_persona_public:
        return Ruling("wait", "public")
    if context.policy == "ask":
        return Ruling("wait", "policy")
    return Ruling("commit")


def _is_corrected_since(
    grounds: Grounds, fresh: Collection[str], lost: Collection[str], corrections: Sequence[Entry]
) -> bool:
    """Return whether a fresh line repeats what was corrected after its source was said."""
    # An imported message was said before anything here, whenever it was stored.
    said = [0 if words.entry.kind == "imported" else words.entry.seq for words in grounds.words]
    said_at = max(said, default=0) if grounds.is_quoted else min(said, default=0)
    for entry in corrections:
        correction = entry.body
        if isinstance(correction, Correction) and entry.seq > said_at:
            repeats = [key for key in fresh if repeats_old_words(key, correction)]
            # A line that stood in the file until now is not brought back by a change to its wording.
            if repeats and not any(repeats_old_words(key, correction) for key in lost):
                return True
    return False


def _overfills(file: FileFacts, change: Rewrite, max_tokens: int) -> bool:
    """Return whether the change makes a persona file grow past its limit."""
    if file.path not in PERSONA_FILES:
        return False
    rates = TokenRates()
    return rates.of_text(change.file.text or "") > max(max_tokens, rates.of_text(file.before.text or ""))


def _takes_owners_lines(file: FileFacts, lost: Traces, grounds: Grounds, talk: Talk) -> bool:
    """Return whether lines go that the owner wrote by hand, though no later message of the owner's is the source."""
    written_in = [
        max(trace.sources, default=0) for key, trace in lost.items() if trace.by_hand and key not in file.default_lines
    ]
    if not written_in:
        return False
    if not grounds.is_quoted:
        return talk.is_side_turn or talk.is_exposed or not _has_owner_spoken(talk)
    turns = [turn for turn in talk.turns if any(words in turn for words in grounds.quoted_from_owner)]
    if talk.is_side_turn:
        # An edit that was saved just before a message is committed after it, but before the reply.
        return max((words.entry.seq for turn in turns for words in turn), default=0) < max(written_in)
    return not turns


def _may_be_planted(file: FileFacts, change: Rewrite, grounds: Grounds, context: ReviewContext) -> bool:
    """Return whether someone other than the owner may be behind a change to a persona file."""
    talk = context.talk
    if not talk.is_side_turn and not _has_owner_spoken(talk):
        return True
    if file.path not in CHARACTER_FILES:
        return talk.is_exposed and not grounds.quoted_from_owner
    if talk.is_exposed:
        return True

    # A planted text can live on in other words, in a summary, a reply or a note. Only the owner's own are safe.
    owners_words = [words for words in talk.at_issue if words.voice == "owner"]
    adds_only_theirs = all(find_quote(without_date(key), owners_words) for key in change.added)
    takes_out_nothing = all(key in file.default_lines for key in change.lost)
    return context.has_met_outside_text and not (adds_only_theirs and takes_out_nothing)


def _has_owner_spoken(talk: Talk) -> bool:
    return any(words.voice == "owner" for words in talk.at_issue)
