"""Whether words were really said, and whether a claim keeps to them. It goes by the words alone, not their sense."""

import re
from collections.abc import Iterable

from samestream.core import entries as e
from samestream.core.fold import Row
from samestream.core.recall.terms import folded, is_question, keywords, sentences, terms

# Words that a note may add to the owner's without claiming anything more.
FILLER = frozenset(terms("""
    user owner say tell mention ask name call now current currently new hello hi hey thanks thank please ok okay yes
    good great fine sure bye 用户 主人 说 叫 名 现在 目前 好 谢 嗯"""))  # fmt: skip
NEGATION = re.compile(
    r"\b(not|no|never|none|cannot|without|dont|stop(ped)?|quit)\b|n['\u2019]t\b"
    r"|(?<!差)不(?![错过久少仅但管同])|没(?!错)|无法|(?<![特分区个告性级类识差])别(?![的人墅])"
)
CHANGE = re.compile(r"\b(now|changed|moved|switched|longer|anymore|instead|actually|new)\b|现在|改|换|搬|不再")
FIRST_PERSON = re.compile(r"\b(i|my|we|our)\b|(?<![给帮诉])我")
OF_OWNER = re.compile(r"^\W*(i|(the )?(user|owner))\b(?!['\u2019]s)|^\W*(我|用户)(?!的)")
MOOD = re.compile(
    r"(\b(i|user|owner)\W|^\W*)(am|m|is|feels?|feeling) (\w+ ){0,2}"
    r"(tired(?! of)|exhausted|sad|angry|upset|stressed|grumpy|bored|furious)\b"
    r"|\boverslept\b|(很|好|太|有点|真)(累|难过|生气|郁闷|烦)|心情"
)
KEEP = re.compile(
    r"\b(remember|note|save|jot|record) (this|that|it|these|those)\b|\b(write|note|jot) (\w+ )?down\b"
    r"|\b(a|my|your) notes?\b|记住|记下|记一下|笔记|保存"
)
REQUEST = re.compile(r"^\W*((can|could|would|will) you|did you know)\b|能不能|可不可以|请你|你能|你可以")
CHATTER = re.compile(  # of the talk itself, or meaningless away from it
    r"\b(that|this|it|these|those|you|your)\b|\bi (think|guess|see|agree|mean|wonder|hope|suppose|understand|need to)\b"
    r"|\bquestion\b|[这那它你]|我(觉得|想想|明白|知道|同意)"
)
SPECIFIC = re.compile(r"\d+|(?<=[a-z,] )[A-Z][a-z]+")
SAID = ("message", "imported")  # the kinds that the owner's own words are in


def says(pattern: re.Pattern[str], text: str) -> bool:
    return bool(pattern.search(folded(text)))


def first_hand(entry: e.Entry) -> str | None:
    """The owner's words, here or elsewhere, or what a tool brought in. Not the agent's, nor what was recalled."""
    match body := entry.body:
        case e.Message() if entry.actor == "owner":
            return body.text
        case e.ToolResult(outside=True) | e.Imported(own=True):
            return body.text
    return None


def source_of(quote: str, rows: Iterable[Row]) -> tuple[e.Entry, str] | None:
    """The newest entry that holds the quote, with the whole sentences that it falls in. The owner's come first."""
    if not (sought := _bare(quote)).strip():
        return None
    entries = sorted((row.entry for row in rows), key=lambda entry: (entry.kind == "message", entry.seq), reverse=True)
    for entry in entries:
        if (text := first_hand(entry)) and sought in _bare(text):
            parts = [part for part in sentences(text) if _bare(part).strip()]
            bare = [_bare(part)[1:] for part in parts]
            start, at, within = f" {''.join(bare)}".find(sought), 0, []
            for part, words in zip(parts, bare, strict=True):
                if at < start + len(sought) - 1 and at + len(words) > start:
                    within.append(part)
                at += len(words)
            return entry, " ".join(within) or quote
    return None


def substance(text: str) -> list[str]:
    """What a text claims. Chinese counts by its characters, so that a change of order claims nothing new."""
    return [term for term in keywords(text) if term not in FILLER and (term.isascii() or len(term) != 2)]


def support(claim: str, evidence: str) -> float:
    """The share of the claim that is in the evidence. At most a half if it has a name or a number of its own."""
    known, claimed = set(terms(evidence)), substance(claim)
    share = sum(term in known for term in claimed) / len(claimed) if claimed else 1
    specifics = {term for word in SPECIFIC.findall(claim) for term in terms(word)} - FILLER
    digits = set(re.findall(r"\d+", folded(evidence)))
    return share if specifics <= known | digits else min(share, 0.5)


def agrees(claim: str, said: str) -> bool:
    """A denial stays a denial, in the clauses that the claim is made of."""
    claimed = set(substance(claim))
    clauses = {each: set(substance(each)) for each in re.split(r"[,;.，；。但而]|\b(?:but|and)\b", said)}
    most = max(len(words & claimed) for words in clauses.values())
    used = [
        each
        for each, words in clauses.items()
        if words & claimed and (words <= claimed or len(words & claimed) == most)
    ]
    return says(NEGATION, claim) == any(says(NEGATION, clause) for clause in used)


def asserted(text: str) -> str:
    """A text without what it merely asks. A request counts, and so does what leads up to a question."""
    kept = []
    for sentence in sentences(text):
        whole = not is_question(sentence) or says(REQUEST, sentence)
        kept.append(sentence if whole else sentence[: max(0, *map(sentence.rfind, ",;，；"))])
    return " ".join(filter(None, kept))


def is_telling(sentence: str) -> bool:
    """A sentence that can stand as a note just as it is: the owner, stating something of their own."""
    stated = says(FIRST_PERSON, sentence) and not is_question(sentence) and not says(CHATTER, sentence)
    return stated and len(sentence) <= 300 and len(substance(sentence)) >= 2


def loss(old: str, new: str) -> float:
    """About how many words of `old` are not in `new`."""
    kept = set(terms(new))
    return sum(1 if term.isascii() or len(term) > 1 else 0.5 for term in substance(old) if term not in kept)


def _bare(text: str) -> str:
    """Its words and nothing else, with a space on each side of each."""
    return f" {''.join(f'{word} ' for word in _WORD.findall(folded(text)))}"


_WORD = re.compile(r"[a-z0-9]+|[^\W_]")
