"""Text as search terms, the same for every engine. The index holds these, so a change here needs a migration."""

import re
import unicodedata

import Stemmer

_HAN = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"  # with kana and hangul
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_PIECES = re.compile(rf"([{_HAN}]+)|([^\W_{_HAN}]{{1,40}}|[{_EMOJI}])")
_UNSETTLED = re.compile(f"[^\0-\u036f\u1e9e{_HAN}{_EMOJI}]")  # these count only if Unicode 3.2 had them
_ACCENTS = re.compile("[\u0300-\u036f]")
_SENTENCES = re.compile(
    r"(?<=[.!?])(?<!\b[DM]r\.)(?<!\bSt\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\b\w\.\w\.)\s+|(?<=[。！？])|\n+"
)
_porter = Stemmer.Stemmer("porter")  # the one algorithm that Snowball has frozen

_FORMS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven,
    eat ate eaten, fall fell fallen, feel felt, find found, fly flew flown, forget forgot forgotten, get got gotten,
    give gave given, go went gone goes, grow grew grown, hear heard, hold held, keep kept, know knew known, lose lost,
    make made, man men, mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen, sell sold,
    send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent, swim swam swum, take took taken,
    teach taught, tell told, think thought, wear wore worn, woman women, write wrote written"""
_IRREGULAR = {form: forms[0] for forms in map(str.split, _FORMS.split(",")) for form in forms[1:]}
_SMALL = """
    a about after again all also am an and any are aren as at be because been before being both but by can could
    couldn d did didn do does doesn doing don during each for from had hadn has hasn have haven having he her here
    hers herself him himself his how i if in into is isn it its itself just ll m many me more most much my myself no
    nor not of off on once only or other our ours out over own re s same she should shouldn so some such t than that
    the their theirs them then there these they this those through to too until up ve very was wasn we were weren
    what when where which while who whom whose why will with would wouldn you your yours yourself"""
_SMALL_WORDS = frozenset(_SMALL.split())
_SMALL_HAN = frozenset("的了是在我你您他她它们这那哪么什吗呢吧啊呀和与跟也都就还又很把被给对有个些过着得地之其请谁怎曾")


def _stem(word: str) -> str:
    return _porter.stemWord(_IRREGULAR.get(word, word)) or word


def folded(text: str) -> str:
    """Without letter case, accents or full-width forms."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))


def _pieces(text: str) -> list[tuple[str, str]]:
    """An erase finds a text's terms by making them again, perhaps on a Python that knows more of Unicode."""
    settled = _UNSETTLED.sub(lambda found: " " if unicodedata.ucd_3_2_0.category(found[0]) == "Cn" else found[0], text)
    return _PIECES.findall(folded(settled))


def terms(text: str) -> list[str]:
    """Stems of words. Chinese has no spaces, so it gives each character and each pair: no word can be missed."""
    found: list[str] = []
    for run, word in _pieces(text):
        found += [_stem(word)] if word else [*run, *map(str.__add__, run, run[1:])]
    return found


def keywords(text: str) -> list[str]:
    """The terms that say what a text is about, each once, in order."""
    found: list[str] = []
    for run, word in _pieces(text):
        if word and word not in _SMALL_WORDS:
            found.append(_stem(word))
        found += [term for term in (*run, *map(str.__add__, run, run[1:])) if not _SMALL_HAN.issuperset(term)]
    return list(dict.fromkeys(found))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCES.split(text) if part.strip()]


def is_question(sentence: str) -> bool:
    return sentence.rstrip().endswith(("?", "？", "吗", "呢"))
