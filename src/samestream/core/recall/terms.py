"""How text is split into search terms and into sentences, in the same way for every storage engine.

The search index holds these terms, so a change to how they are made needs a migration.
"""

import operator
import re
import unicodedata
from collections.abc import Iterable

import Stemmer

# These are ranges for use inside a character class. The first has Chinese characters, kana and hangul.
_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"

# The first group is a run of CJK characters. The second is an emoji, or up to 40 letters and digits of any other word.
_RUN_OR_WORD = re.compile(rf"([{_CJK}]+)|([^\W_{_CJK}]{{1,40}}|[{_EMOJI}])")
_CJK_START = re.compile(f"[{_CJK}]")

# Versions of Unicode may disagree on whether these characters exist.
_VERSION_DEPENDENT = re.compile(f"[^\0-\u036f\u1e9e{_CJK}{_EMOJI}]")

_ACCENTS = re.compile("[\u0300-\u036f]")

_SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])"  # English breaks after the closing mark,
    r"(?<!\b[DM]r\.)(?<!\bSt\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b\w\.\w\.)"  # unless that ends an abbreviation,
    r"\s+"  # and only at a space.
    r"|(?<=[。！？])"  # Chinese needs no space.
    r"|\n+"
)

# Porter's is the one algorithm that Snowball has frozen, so a new release of it cannot change the terms.
_STEMMER = Stemmer.Stemmer("porter")

# Each group is a word, and then the forms of it that the stemmer does not know.
_IRREGULAR_FORMS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven,
    eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten, get got gotten,
    give gave given, go went gone goes, grow grew grown, hear heard, hold held, keep kept, know knew known, lose lost,
    make made, man men, mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold,
    send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent, swim swam swum, take took taken,
    teach taught, tell told, think thought, wear wore worn, woman women, write wrote written"""
_IRREGULAR_GROUPS = [group.split() for group in _IRREGULAR_FORMS.split(",")]
_BASE_FORMS = {form: group[0] for group in _IRREGULAR_GROUPS for form in group[1:]}

# These words and characters say nothing of what a text is about. They are terms, but not keywords.
_STOP_WORD_TEXT = """
    a about after again all also am an and any are aren as at be because been before being both but by can could
    couldn d did didn do does doesn doing don during each for from had hadn has hasn have haven having he her here
    hers herself him himself his how i if in into is isn it its itself just ll m many me more most much my myself no
    nor not of off on once only or other our ours out over own re s same she should shouldn so some such t than that
    the their theirs them then there these they this those through to too until up ve very was wasn we were weren
    what when where which while who whom whose why will with would wouldn you your yours yourself"""
_STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())
_STOP_CHARACTERS = frozenset(
    "的了是在我你您他她它们这那哪么什吗呢吧啊呀和与跟也都就还又很把被给对有个些过着得地之其请谁怎曾"
)


def split_terms(text: str) -> list[str]:
    """Return all the terms of a text, in order and with repeats.

    A word gives its stem. Chinese has no spaces between its words, so it gives each character and each pair of
    characters, and no word can be missed.
    """
    return _terms_of(_runs_and_words(text))


def distinct_terms_of(text: str) -> list[str]:
    """Return each of a text's terms once. A word that is repeated is stemmed only once, which suits a long text."""
    return list(dict.fromkeys(_terms_of(dict.fromkeys(_runs_and_words(text)))))


def _terms_of(runs_and_words: Iterable[tuple[str, str]]) -> list[str]:
    all_terms: list[str] = []
    for run, word in runs_and_words:
        if word:
            all_terms.append(_stem(word))
        else:
            all_terms += _characters_and_pairs(run)
    return all_terms


def split_keywords(text: str) -> list[str]:
    """Return the terms that say what a text is about, in order and each only once."""
    kept: list[str] = []
    for run, word in _runs_and_words(text):
        if run:
            kept += [term for term in _characters_and_pairs(run) if not _STOP_CHARACTERS.issuperset(term)]
        elif word not in _STOP_WORDS:
            kept.append(_stem(word))
    return list(dict.fromkeys(kept))


def is_cjk(term: str) -> bool:
    """Return whether a term is a character or a pair from a script without spaces between its words."""
    return bool(_CJK_START.match(term))


def is_loose_pair(term: str) -> bool:
    """Return whether a term is a pair of characters of which at least one is no keyword."""
    return len(term) == 2 and not _STOP_CHARACTERS.isdisjoint(term)


def fold_text(text: str) -> str:
    """Return the text without letter case, accents or full-width forms, so that it can be compared."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def split_sentences(text: str) -> list[str]:
    """Split a text into sentences. The end of a line also ends one."""
    return [part.strip() for part in _SENTENCE_BREAK.split(text) if part.strip()]


def is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith(("?", "？", "吗", "呢"))


def _runs_and_words(text: str) -> list[tuple[str, str]]:
    """Split a text into pairs, each of which has either a run of CJK characters or a word.

    An erase finds a text's terms in the index by making them again, perhaps on a Python that knows more of Unicode.
    So a character on which versions could disagree counts only if Unicode 3.2 had it.
    """
    stable_text = _VERSION_DEPENDENT.sub(_blank_if_new, text)
    return _RUN_OR_WORD.findall(fold_text(stable_text))


def _blank_if_new(match: re.Match[str]) -> str:
    character = match[0]
    was_unassigned = unicodedata.ucd_3_2_0.category(character) == "Cn"
    return " " if was_unassigned else character


def _stem(word: str) -> str:
    stem: str = _STEMMER.stemWord(_BASE_FORMS.get(word, word))
    return stem or word  # The stemmer leaves nothing of "s".


def _characters_and_pairs(run: str) -> list[str]:
    pairs = map(operator.add, run, run[1:])
    return [*run, *pairs]
