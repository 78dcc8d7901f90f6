"""Telling the owner of a job or an order without a model."""

from samestream.core.entries import Bulletin, Entry, EntryDraft, View
from samestream.work.actions.send import posted


def bulletin_about(text: str, cause: Entry, chat: int = 0) -> list[EntryDraft]:
    return posted(EntryDraft(Bulletin(text), cites=(cause.seq,), view=bulletin_view(cause)), chat)


def bulletin_view(cause: Entry) -> View:
    """A bulletin goes on the bench of what it tells of. On the main bench it is in no visit."""
    return View(cause.visit if cause.bench else 0, cause.audience, cause.bench)
