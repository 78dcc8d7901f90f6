"""What a correction does to the rows of a bench: a summary loses the old words, and other rows get a warning.

None of these texts quotes the correction, since the model may never have seen the file that it was made in.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from samestream.core import entries as e
from samestream.core.bench.row_text import json_quoted
from samestream.core.entries import Entry, EntryDraft
from samestream.core.fold import Bench
from samestream.core.memory import versions
from samestream.core.memory.outdated import Wording, sentences_in, wording_of, wordings_in
from samestream.core.memory.standing_corrections import StandingCorrection, without_sentences
from samestream.core.text import clip_text

SUMMARY_MARK = "[Facts were corrected after this was written: "
WARNING_HEADING = "[These words above have since been corrected, and no longer hold."
MAX_NAMED_FILES = 5
MAX_WARNED_QUOTES = 10
MAX_QUOTE_CHARS = 100


class Account(NamedTuple):
    """This is a summary or a snapshot, with what is known of the talk that it tells of."""

    text: str
    knows_upto: int  # Its writer had heard of the corrections up to this seq.
    may_tell_of: Callable[[int], bool]  # This says whether it may rest on the entry with that seq.


class CorrectedAccount(NamedTuple):
    """This is the text of an account after some corrections, and those that its mark rests on."""

    text: str
    corrections: list[StandingCorrection]


class OutdatedRow(NamedTuple):
    """This is an entry on a bench that offers what a correction has made untrue."""

    entry: Entry
    correction: StandingCorrection
    quote: str  # These words of the entry show which part is meant.


def account_of(summary: Entry, bench: Bench) -> Account:
    """Return a summary as an account of all that has left the bench before it, since it sums up earlier ones too."""
    assert isinstance(summary.body, e.Sleep)
    request_seq, *replaced = summary.cites
    last_replaced = max(replaced)
    on_bench = {row.entry.seq for row in bench.rows}

    def may_tell_of(seq: int) -> bool:
        return seq <= last_replaced and seq not in on_bench

    if summary.actor == "agent":
        return Account(summary.body.text, summary.seq, may_tell_of)
    # No model wrote this one, so it knows no more than the first did. Any mark that it has is made anew.
    lines = [text_line for text_line in summary.body.text.splitlines() if not text_line.startswith(SUMMARY_MARK)]
    return Account("\n".join(lines), request_seq, may_tell_of)


def correct_account(account: Account, corrections: Iterable[StandingCorrection]) -> CorrectedAccount:
    """Take the sentences that repeat old words out of an account, and mark it if it may rest on any."""
    sentences = wordings_in(account.text)
    struck: set[Wording] = set()
    marked = []
    for correction in corrections:
        repeats = set(filter(correction.is_repeated_in, sentences))
        if correction.entry.seq <= account.knows_upto:
            # Its writer may well have told of the change, with the old words beside some of the new.
            repeats = {sentence for sentence in repeats if not _has_new_keywords(sentence, correction)}
            may_rest_on_it = False
        else:
            has_source = any(map(account.may_tell_of, correction.sources))
            may_rest_on_it = has_source or any(map(correction.is_named_in, sentences))
        struck |= repeats
        if repeats or may_rest_on_it:
            marked.append(correction)

    if not marked:
        return CorrectedAccount(account.text, [])
    rest = without_sentences(account.text, struck.__contains__)
    return CorrectedAccount(f"{rest}\n{SUMMARY_MARK}{where_corrected(marked)}.]".lstrip("\n"), marked)


def where_corrected(corrections: Sequence[StandingCorrection]) -> str:
    """Return the words that send a model to the files of the newest of these corrections."""
    is_deleted_by_path = {correction.path: correction.is_deleted for correction in reversed(corrections)}
    named = list(is_deleted_by_path.items())[:MAX_NAMED_FILES]
    return "; ".join(place_of_correction(path, is_deleted) for path, is_deleted in named)


def place_of_correction(path: str, is_deleted: bool) -> str:
    return f"{path} was deleted" if is_deleted else f"see {path} for what holds now"


def offered_text(entry: Entry) -> str:
    """Return the text of a row in which old words can stand. A summary is corrected instead, and so has none."""
    if isinstance(entry.body, e.Message | e.Reply | e.ToolResult | e.Recall | e.Opinion) and not is_warning(entry):
        return entry.body.text
    return ""


def is_warning(entry: Entry) -> bool:
    return isinstance(entry.body, e.Recall) and entry.body.text.startswith(WARNING_HEADING)


def outdated_rows(
    entries: Sequence[Entry],
    sentences_by_seq: Mapping[int, Sequence[Wording]],
    corrections: Iterable[StandingCorrection],
) -> list[OutdatedRow]:
    """Return, for each correction that the rows do not yet tell of, the first row that offers its old words.

    `sentences_by_seq` has the sentences of each entry's `offered_text`.
    """
    warned_of = {seq for entry in entries if is_warning(entry) for seq in entry.cites}
    outdated = []
    for correction in corrections:
        if correction.entry.seq in warned_of or _was_made_in(correction.entry, entries):
            continue
        for entry in entries:
            sentences = sentences_by_seq[entry.seq]
            if sentences and correction.outdates(entry, sentences):
                outdated.append(OutdatedRow(entry, correction, _quote(entry, correction)))
                break
    return outdated


def outdated_file(
    version: Entry, entries: Sequence[Entry], corrections: Iterable[StandingCorrection]
) -> list[OutdatedRow]:
    """Return the sentences of a persona file that repeat what another file has corrected, if no row warns of them."""
    warnings = [entry for entry in entries if is_warning(entry) and version.seq in entry.cites]
    warned_of = {seq for warning in warnings for seq in warning.cites}
    sentences = sentences_in(versions.text_of(version) or "")
    outdated = []
    for correction in corrections:
        if correction.entry.seq not in warned_of and correction.path != versions.path_of(version):
            repeats = [sentence for sentence in sentences if correction.is_repeated_in(wording_of(sentence))]
            outdated += [OutdatedRow(version, correction, clip_text(each, MAX_QUOTE_CHARS)) for each in repeats]
    return outdated


def draft_warning(outdated: Sequence[OutdatedRow]) -> EntryDraft:
    """Return the row that says which words above were corrected, and where. It cites them and the corrections."""
    lines = [WARNING_HEADING]
    for row in outdated[:MAX_WARNED_QUOTES]:
        lines.append(f"- {json_quoted(row.quote)}: {where_corrected([row.correction])}")
    unquoted = [row.correction for row in outdated[MAX_WARNED_QUOTES:]]
    if unquoted:
        lines.append(f"- {len(unquoted)} more: {where_corrected(unquoted)}")
    cites = {seq for row in outdated for seq in (row.entry.seq, row.correction.entry.seq)}
    return EntryDraft(e.Recall("\n".join(dict.fromkeys(lines)) + "]"), cites=tuple(sorted(cites)))


def names_places_of(warning: Entry, corrections: Sequence[StandingCorrection]) -> bool:
    """Return whether a warning sends a model to where those of its corrections that it quotes are now."""
    assert isinstance(warning.body, e.Recall)
    return all(where_corrected([correction]) in warning.body.text for correction in corrections[:MAX_WARNED_QUOTES])


def _has_new_keywords(sentence: Wording, correction: StandingCorrection) -> bool:
    return any(not sentence.keywords.isdisjoint(old.put_in) for old in correction.old_words)


def _was_made_in(correction: Entry, entries: Sequence[Entry]) -> bool:
    """Return whether these rows show the correction: the message that brought it, or the call that made it."""
    assert isinstance(correction.body, e.Correction)
    if correction.actor != "agent":
        return False
    new_sources = set(correction.cites) - set(correction.body.outdated)
    for entry in entries:
        if entry.kind == "message" and entry.seq in new_sources:
            return True
        if entry.kind == "tool_result" and entry.cites[0] < correction.seq < entry.seq:
            return True
    return False


def _quote(entry: Entry, correction: StandingCorrection) -> str:
    """Return the sentence of a row that holds the old words, or else how the row begins."""
    text = offered_text(entry)
    sentences = sentences_in(text)
    repeating = [sentence for sentence in sentences if correction.is_repeated_in(wording_of(sentence))]
    naming = [sentence for sentence in sentences if correction.is_named_in(wording_of(sentence))]
    return clip_text([*repeating, *naming, text][0], MAX_QUOTE_CHARS)
