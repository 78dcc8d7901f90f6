"""The sentences that an erase withholds from summaries, and the talk from which a model can write them again.

A summary cites what it replaces, but no source for any one sentence. So the summary that replaced what was chosen
keeps only the sentences that can be shown to come from elsewhere. A later one loses the sentences that carry a withheld
one on, and the first that carries none on ends the matter.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from samestream.core.entries import Entry, Sleep
from samestream.core.erasure.text_matches import ErasedWords, distinctive_terms, terms_of_entries, words_of
from samestream.core.fold import seqs_replaced_by
from samestream.core.memory.lineage import is_rewording, likeness
from samestream.core.recall.terms import split_sentences

# A summary has this for its text while all its sentences are withheld.
NOTHING_YET = "[Nothing of it is left.]"


@dataclass
class _Descent:
    """This is what a summary that goes, or has gone before, hands on to the next."""

    is_direct: bool = False  # It replaced something that was chosen.
    terms: set[str] = field(default_factory=set)  # It may have carried these words of what goes.
    sentences: list[str] = field(default_factory=list)  # Of its withheld sentences, these are followed.
    talk: set[int] = field(default_factory=set)  # The withheld sentences may also tell of these entries.


def with_sentences(summary: str, addition: str) -> str:
    """Return a summary with those sentences of an addition that it lacks. They come first, being of older talk."""
    present = {*split_sentences(summary), NOTHING_YET}
    added = " ".join(sentence for sentence in split_sentences(addition) if sentence not in present)
    return f"{added}\n{summary.removesuffix(NOTHING_YET)}".strip() or NOTHING_YET


class WithheldSentences:
    """This looks at the summaries in order. `get_many` fetches earlier entries by their seqs."""

    def __init__(self, words: ErasedWords, get_many: Callable[[Iterable[int]], Sequence[Entry]]) -> None:
        self._words = words
        self._get_many = get_many
        self._descents: dict[int, _Descent] = {}
        self._withheld: dict[int, list[str]] = {}
        self._unwanted: set[int] = set()  # The owner chose these summaries, so they are not written again.

    @property
    def followed_seqs(self) -> Iterable[int]:
        """The summaries whose successors must be looked at."""
        return self._descents.keys()

    def add(self, summary: Entry, gone: Mapping[int, str], seen_terms: Set[str], *, is_chosen: bool) -> bool:
        """Look at the next summary, and return whether it loses a sentence.

        Its writer had the `seen_terms` of what goes in view, though the summary may replace nothing that has them.
        """
        replaced = seqs_replaced_by(summary)
        descent = self._inherited_by(summary, replaced)
        descent.is_direct |= not self._words.chosen_seqs.isdisjoint(replaced)
        descent.terms |= seen_terms
        if any(seq in gone and seq not in self._descents for seq in replaced):
            descent.terms |= self._words.terms
        if descent.is_direct:
            descent.terms |= self._words.terms
            descent.talk.update(replaced)

        if not isinstance(summary.body, Sleep):
            # It was erased before, so what it may have held is looked for in the next.
            if descent.is_direct or descent.terms or descent.sentences:
                self._descents[summary.seq] = descent
            return False

        sentences = [sentence for sentence in split_sentences(summary.body.text) if sentence != NOTHING_YET]
        withheld, heir = self._withheld_among(sentences, descent, replaced, gone)
        kept = " ".join(sentence for sentence in sentences if sentence not in withheld)
        if is_chosen:
            self._unwanted.add(summary.seq)
            withheld = heir.sentences = sentences
        elif self._words.text.is_in(kept):
            withheld = sentences  # The text runs over the end of a sentence.
        elif not (withheld or self._words.is_text_in_entry(summary) or self._awaits_unsafe_reply(summary.body, gone)):
            return False
        self._withheld[summary.seq] = withheld
        self._descents[summary.seq] = heir
        return True

    def rest_of(self, summary: Entry) -> str:
        """Return the text of a summary without its withheld sentences."""
        if not isinstance(summary.body, Sleep):
            return ""
        unwanted = {*self._withheld.get(summary.seq, ()), NOTHING_YET}
        kept_lines = []
        for line in summary.body.text.splitlines():
            kept = [each for each in split_sentences(line) if each not in unwanted]
            if kept:
                kept_lines.append(" ".join(kept))
        return "\n".join(kept_lines)

    def talk_to_sum_up(
        self, summary: Entry, gone: Mapping[int, str], forgotten: Set[int] = frozenset()
    ) -> tuple[int, ...]:
        """Return what stays of the talk that a summary's withheld sentences may have told of.

        A reply may also repeat a message that was erased or `forgotten` before, whose words this plan does not know.
        So one that came after such a message is left out, unless the plan of that time has let it through.
        """
        descent = self._descents.get(summary.seq)
        if not descent or not isinstance(summary.body, Sleep) or summary.seq in self._unwanted:
            return ()
        talk = self._get_many({*descent.talk, *seqs_replaced_by(summary), *summary.body.unsummed} - gone.keys())
        taken_before = [
            each.seq for each in talk if each.kind == "message" and (each.seq in forgotten or not each.body)
        ]
        first_taken = min(taken_before, default=summary.seq)
        unchecked = {each.seq for each in talk if each.kind == "reply" and each.seq > first_taken}
        left_out = self._replies_that_draw_on_gone(talk) | unchecked.difference(summary.body.unsummed)
        quotable = [each.seq for each in talk if each.body and each.kind in ("message", "reply", "sleep")]
        return tuple(seq for seq in quotable if seq not in left_out)

    def _awaits_unsafe_reply(self, body: Sleep, gone: Mapping[int, str]) -> bool:
        """Return whether a summary is yet to be completed from a reply that repeats what goes."""
        return bool(self._replies_that_draw_on_gone(self._get_many(set(body.unsummed) - gone.keys())))

    def _replies_that_draw_on_gone(self, talk: Sequence[Entry]) -> set[int]:
        """A reply was written with what goes in view, and may repeat it."""
        said_terms = terms_of_entries(filter(_is_first_hand, talk))
        replies = [entry for entry in talk if entry.kind == "reply"]
        return {reply.seq for reply in replies if self._words.is_drawn_on_by(words_of(reply.body), said_terms)}

    def _inherited_by(self, summary: Entry, replaced: Iterable[int]) -> _Descent:
        descent = _Descent()
        for earlier in filter(None, map(self._descents.get, replaced)):
            # A summary that no model wrote is the one before with sentences left out, and so is no further from it.
            descent.is_direct |= earlier.is_direct and summary.actor != "agent"
            descent.terms |= earlier.terms
            descent.sentences += earlier.sentences
            descent.talk |= earlier.talk
        return descent

    def _withheld_among(
        self, sentences: Sequence[str], descent: _Descent, replaced: Iterable[int], gone: Mapping[int, str]
    ) -> tuple[list[str], _Descent]:
        """Return the sentences that a summary loses, and what the next summary is searched for."""

        def is_suspect(sentence: str) -> bool:
            if descent.is_direct or not descent.terms.isdisjoint(distinctive_terms(sentence)):
                return True
            return any(is_rewording(old, sentence) for old in descent.sentences)

        repeats = list(filter(self._words.is_repeated_in, sentences))
        suspects = list(filter(is_suspect, sentences))
        sources = self._get_many({*replaced, *(descent.talk if descent.is_direct else ())} if suspects else ())
        others = _OtherSources(
            said=[entry for entry in sources if entry.seq not in gone and _is_first_hand(entry)],
            summed_up=[self._kept_text(entry, gone) for entry in sources if entry.kind == "sleep"],
        )
        doubtful = [each for each in suspects if each not in repeats and not others.account_for(each, descent)]

        # A sentence that has words of the other sources alone is withheld to be safe, but is not followed further.
        own_terms = descent.terms - others.terms
        heir = _Descent(terms=own_terms & distinctive_terms(" ".join([*repeats, *doubtful])), talk=descent.talk)
        heir.sentences += repeats
        for sentence in doubtful:
            terms = distinctive_terms(sentence)
            if not descent.is_direct or terms & own_terms or terms.isdisjoint(others.terms - descent.terms):
                heir.sentences.append(sentence)
        return [*repeats, *doubtful], heir

    def _kept_text(self, summary: Entry, gone: Mapping[int, str]) -> str:
        return self.rest_of(summary) if summary.seq in gone else words_of(summary.body)


class _OtherSources:
    """These are the sources of a summary that stay: what was `said`, and the texts of the summaries before it."""

    def __init__(self, said: Iterable[Entry], summed_up: Iterable[str]) -> None:
        self._summed_up = [sentence for text in summed_up for sentence in split_sentences(text)]
        said_sentences = [sentence for entry in said for sentence in split_sentences(words_of(entry.body))]
        self._terms_by_sentence = [distinctive_terms(each) for each in {*said_sentences, *self._summed_up}]
        self.terms = set[str]().union(*self._terms_by_sentence)

    def account_for(self, sentence: str, descent: _Descent) -> bool:
        """Return whether a sentence can have come from these alone."""
        terms = distinctive_terms(sentence)
        if not descent.terms.isdisjoint(terms - self.terms):
            return False
        if any(terms <= other_terms for other_terms in self._terms_by_sentence):
            return True  # It has no word beyond one sentence that stays.

        forebear = max([*descent.sentences, *self._summed_up], key=lambda old: likeness(old, sentence), default="")
        if is_rewording(forebear, sentence):
            return forebear not in descent.sentences
        return not descent.is_direct


def _is_first_hand(entry: Entry) -> bool:
    return entry.kind == "message" or (entry.kind == "tool_result" and getattr(entry.body, "outside", False))
