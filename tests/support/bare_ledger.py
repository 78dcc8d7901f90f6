"""Ways to fill and to read a ledger that no resident serves."""

from samestream.core.entries import EntryDraft, Erase, Message
from samestream.custody import ledger_access


def say(ledger, *texts):
    """Append a message for each text, and return their seqs."""
    drafts = [
        EntryDraft(Message(text, "Mon 12:00", "line", f"key-{ledger.head.seq + number}"), "owner")
        for number, text in enumerate(texts)
    ]
    return [entry.seq for entry in ledger.append(drafts)]


def erase(ledger, *seqs, actor="owner"):
    ledger.append([EntryDraft(Erase(), actor, seqs)])


def said(home):
    """Return the texts of the messages that the home's ledger has, with None for one that is erased."""
    with ledger_access.open_for_reading(home) as ledger:
        return [entry.body and entry.body.text for entry in ledger.all_of_kind(Message)]


def files_holding(folder, text):
    return [path.name for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
