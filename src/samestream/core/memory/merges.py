"""How a new statement stands to those that are noted: the same, a correction of one, or a loss to others."""

from collections.abc import Sequence
from typing import TypeAlias

from samestream.core.memory import evidence, notes
from samestream.core.memory.evidence import loss, says, substance
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.recall.terms import terms

Texts: TypeAlias = Sequence[tuple[str, str]]  # each with its path

ONE_FACT = 3  # words that a correction may take away. More are likely to be other facts in the same line
ALIKE = 0.6


def is_known(claim: str, path: str, texts: Texts, exactly: bool) -> bool:
    """Whether a statement has the claim's words in a row, and is about the same person or thing."""
    claimed = substance(claim)
    of_owner = path == "user.md" or says(evidence.OF_OWNER, claim)
    for where, text in texts:
        named = says(evidence.FIRST_PERSON, claim) or not set(claimed).isdisjoint(terms(f"{path} {where}"))
        for each in map(notes.undated, notes.statements(text)):
            there = substance(each)
            if not claimed or says(evidence.NEGATION, each) != says(evidence.NEGATION, claim):
                continue
            if of_owner:
                mine = where == path or where in PERSONA_FILES or says(evidence.OF_OWNER, each)
                starts = range(1 if mine else 0)
            else:
                starts = range(len(there) if where == path or named or claim.split()[0] in each.split()[2:] else 0)
            if any(there[at : at + len(claimed)] == claimed for at in starts) and (there == claimed or not exactly):
                return True
    return False


def outdated(verbatim: str, named: str, texts: Texts) -> tuple[str, str] | None:
    """The path and the statement that a fact corrects: the one that the model has `named`.

    A simple model names none. Then it is one that differs from the owner's `verbatim` words in its last word alone.
    """
    sought, new = set(substance(notes.undated(named))), substance(verbatim) if says(evidence.CHANGE, verbatim) else []
    options = []
    for path, text in texts:
        for each in notes.statements(text):
            old = substance(notes.undated(each))
            if sought:
                options.append((len(sought & set(old)) / len(sought | set(old)), path, each))
            elif len(old) > 2 and len(new) == len(old) and old[:-1] == new[:-1]:
                options.append((1, path, each))
    likeness, path, each = max(options, default=(0, "", ""))
    return (path, each) if likeness >= ALIKE else None


def is_safe_to_replace(old: str, new: str) -> bool:
    """A line of the owner's own, which has no date, must also have a word in common with what replaces it."""
    plain = notes.undated(old)
    return loss(plain, new) <= ONE_FACT and (notes.is_dated(old) or loss(plain, new) < loss(plain, ""))


def removes_more(old: str, new: str, wish: str, stock: str, unread: bool) -> bool:
    """Whether writing `new` over `old` loses more than the owner's `wish` speaks of, or than it corrects."""
    before, after = ([line.strip() for line in text.splitlines() if line.strip()] for text in (old, new))
    kept, known = {*after, *stock.splitlines()}, set(before)
    added = [line for line in after if line not in known]
    gone = [notes.undated(line) for line in before if line not in kept]
    lost = [line for line in gone if all(loss(line, other) for other in (wish, *added[:50]))]
    blind = unread and known.isdisjoint(after)
    return len(lost) > (0 if blind else len(added)) or any(loss(line, " ".join(added)) > ONE_FACT for line in lost)
