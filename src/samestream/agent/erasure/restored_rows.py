"""What the undo of a forget puts back before the model: the talk that left the bench, and the summary's sentences."""

from collections.abc import Sequence

from msgspec.structs import replace

from samestream.agent import prompts
from samestream.core.entries import MAIN, Entry, EntryDraft, Recall, Sleep
from samestream.core.erasure.quoted_talk import quotes_that_fit
from samestream.core.erasure.summaries import with_sentences
from samestream.core.recall.terms import split_sentences
from samestream.core.trust import audiences
from samestream.ledger import benches
from samestream.ledger.retractions import is_made_private
from samestream.ledger.store import Ledger

MAX_RESTORED_CHARS = 6000  # Any more of the talk is left to recall.


def restored_rows(ledger: Ledger, forget: Sequence[Entry], restored: Sequence[Entry]) -> list[EntryDraft]:
    """Return the entries that show again what the entries of a forget took off the benches."""
    removers = benches.removers_of(ledger, [entry.seq for entry in restored])
    # A summary leaves its bench a moment sooner, when it is issued again without some sentences.
    same_commit = {entry.seq: entry for entry in ledger.get_many(removers.values()) if entry.at == forget[0].at}
    taken_off = [entry for entry in restored if removers.get(entry.seq) in same_commit]
    taken_off = [entry for entry in taken_off if not is_made_private(ledger, entry)]

    summaries = [entry for entry in taken_off if entry.kind == "sleep"]
    drafts = [_restored_summary(ledger, summary, same_commit[removers[summary.seq]]) for summary in summaries]

    on_main = [entry for entry in taken_off if not entry.bench and audiences.hears(MAIN.audience, entry.audience)]
    quotes = quotes_that_fit([entry for entry in on_main if entry.kind != "sleep"], MAX_RESTORED_CHARS, len)
    if quotes:
        text = prompts.fill("restored", talk="\n".join(quotes.values()))
        drafts.append(EntryDraft(Recall(text), cites=tuple(quotes), view=MAIN))
    return [draft for draft in drafts if draft]


def _restored_summary(ledger: Ledger, summary: Entry, remover: Entry) -> EntryDraft | None:
    """Return the bench's present summary with the sentences that this one has lost."""
    assert isinstance(summary.body, Sleep)
    present = benches.summary_on(ledger, summary.view)
    if not present or not isinstance(present.body, Sleep):
        is_dropped_since = remover.kind == "sleep"
        cites = (summary.cites[0], summary.seq)
        return None if is_dropped_since else EntryDraft(summary.body, "owner", cites, view=summary.view)

    body = summary.body
    if present.seq != remover.seq:
        kept = split_sentences(remover.body.text) if isinstance(remover.body, Sleep) else []
        lost = [sentence for sentence in split_sentences(body.text) if sentence not in kept]
        body = replace(present.body, text=with_sentences(present.body.text, "\n".join(lost)))
    return EntryDraft(body, "owner", (present.cites[0], present.seq, summary.seq), view=present.view)
