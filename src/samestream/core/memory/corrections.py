"""How a new statement relates to what is noted: whether it repeats a line, corrects one, or would wipe out others."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.memory import evidence
from samestream.core.memory.evidence import count_lost_words, has_pattern, substantive_terms
from samestream.core.memory.note_format import is_dated, split_statements, without_date
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.terms import split_terms

MAX_CORRECTED_WORDS = 3  # A correction that takes away more words is likely to take other facts of the same line.
MIN_LIKENESS = 0.6  # A statement is the one that a model named if they have this share of their terms in common.
MAX_COMPARED_LINES = 50  # Each removed line is looked for in only this many added ones, to bound the work.


class NotedText(NamedTuple):
    """Some text of a file, with the file's path."""

    path: str
    text: str


def is_known(claim: str, path: str, texts: Sequence[NotedText], exactly: bool) -> bool:
    """Return whether a claim that is meant for the file `path` is already noted in any of the texts.

    It is if a statement has the claim's words in a row, and is about the same person or thing. With `exactly`, the
    statement must have no other words either, since a claim that drops some may be a correction.
    """
    claimed_terms = substantive_terms(claim)
    if not claimed_terms:
        return False
    is_denial = has_pattern(evidence.NEGATION, claim)
    is_about_owner = path == "user.md" or has_pattern(evidence.OWNER_AS_SUBJECT, claim)

    for noted_path, text in texts:
        for statement in map(without_date, split_statements(text)):
            stated_terms = substantive_terms(statement)
            if exactly and stated_terms != claimed_terms:
                continue
            if has_pattern(evidence.NEGATION, statement) != is_denial:
                continue
            noted = NotedText(noted_path, statement)
            if is_about_owner:
                # A word ahead of the claim's would be another subject, as in "Ottoline keeps bees".
                begins_alike = stated_terms[: len(claimed_terms)] == claimed_terms
                if begins_alike and _may_be_about_owner(noted, path):
                    return True
            elif _has_in_a_row(stated_terms, claimed_terms) and _has_same_subject(noted, claim, path):
                return True
    return False


def find_outdated(owners_words: str, named_statement: str, texts: Sequence[NotedText]) -> NotedText | None:
    """Find the statement that a new fact corrects. It is the one most like that which the model has named.

    A simple model names none. Then the owner's words must say that something has changed, and the statement must
    differ from them in its last term alone.
    """
    named_terms = set(substantive_terms(without_date(named_statement)))
    new_terms = substantive_terms(owners_words) if has_pattern(evidence.CHANGE, owners_words) else []

    options: list[tuple[float, NotedText]] = []
    for path, text in texts:
        for statement in split_statements(text):
            old_terms = substantive_terms(without_date(statement))
            if named_terms:
                likeness = len(named_terms.intersection(old_terms)) / len(named_terms.union(old_terms))
                options.append((likeness, NotedText(path, statement)))
            elif len(old_terms) > 2 and len(new_terms) == len(old_terms) and old_terms[:-1] == new_terms[:-1]:
                options.append((1, NotedText(path, statement)))
    if not options:
        return None
    best_likeness, best = max(options)
    return best if best_likeness >= MIN_LIKENESS else None


def is_safe_to_replace(old: str, new: str) -> bool:
    """Return whether `new` can replace a statement without the owner being asked.

    A line without a date was written by the owner's own hand, so it must also have a word in common with `new`.
    """
    old_words = without_date(old)
    lost_count = count_lost_words(old_words, new)
    if lost_count > MAX_CORRECTED_WORDS:
        return False
    return is_dated(old) or lost_count < count_lost_words(old_words, "")


def removes_too_much(old: str, new: str, owners_words: str, default_text: str, maybe_unread: bool) -> bool:
    """Return whether writing `new` over `old` loses more than it corrects, or than the owner's words speak of.

    The lines of `default_text` are nobody's words, so they may go. `maybe_unread` says that the agent may never have
    read `old`. If it then keeps none of it, it cannot be correcting anything.
    """
    old_lines = _stripped_lines(old)
    new_lines = _stripped_lines(new)
    old_line_set = set(old_lines)
    unchanged_or_default = {*new_lines, *default_text.splitlines()}
    added_lines = [line for line in new_lines if line not in old_line_set]
    removed_lines = [without_date(line) for line in old_lines if line not in unchanged_or_default]

    # A removed line is not lost if all its words are in what the owner said, or in one added line.
    coverings = [owners_words, *added_lines[:MAX_COMPARED_LINES]]
    lost_lines = [line for line in removed_lines if all(count_lost_words(line, other) > 0 for other in coverings)]

    is_blind = maybe_unread and old_line_set.isdisjoint(new_lines)
    possible_corrections = 0 if is_blind else len(added_lines)
    if len(lost_lines) > possible_corrections:
        return True
    added_text = " ".join(added_lines)
    return any(count_lost_words(line, added_text) > MAX_CORRECTED_WORDS for line in lost_lines)


def _may_be_about_owner(noted: NotedText, claim_path: str) -> bool:
    return noted.path == claim_path or noted.path in PERSONA_FILES or has_pattern(evidence.OWNER_AS_SUBJECT, noted.text)


def _has_same_subject(noted: NotedText, claim: str, claim_path: str) -> bool:
    """Return whether a statement with the claim's words is about the same thing.

    "Keeps bees" means someone else in each person's note. So a claim for another file must name its own subject.
    """
    if noted.path == claim_path or has_pattern(evidence.FIRST_PERSON, claim):
        return True
    path_terms = split_terms(f"{claim_path} {noted.path}")
    if not set(substantive_terms(claim)).isdisjoint(path_terms):
        return True
    # The claim's first word is a name if the statement spells it the same way, capital and all, in mid-sentence.
    return claim.split()[0] in noted.text.split()[2:]


def _has_in_a_row(all_terms: list[str], run: list[str]) -> bool:
    return any(all_terms[start : start + len(run)] == run for start in range(len(all_terms)))


def _stripped_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
