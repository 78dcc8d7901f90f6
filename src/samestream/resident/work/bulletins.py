"""This module makes bulletins, which tell the owner of a job or an order without asking a model."""

from samestream.core.entries import Bulletin, Entry, EntryDraft, View
from samestream.work.actions.send import with_posting


def bulletin_about(text: str, cause: Entry, chat: int = 0) -> list[EntryDraft]:
    """Return the drafts of a bulletin about an entry, which is also posted to `chat` unless that is 0."""
    return with_posting(EntryDraft(Bulletin(text), cites=(cause.seq,), view=bulletin_view(cause)), chat)


def bulletin_view(cause: Entry) -> View:
    """Return a bulletin's view: it goes on the bench of its cause, and on the main bench it is in no visit."""
    visit = cause.visit if cause.bench else 0
    return View(visit, cause.audience, cause.bench)
