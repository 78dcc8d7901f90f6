"""This module holds a message on its way in, and makes the entries that it becomes."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.settings import Settings
from samestream.core.entries import Actor, Closing, EntryDraft, Message, Quote, Via
from samestream.core.media import attachments
from samestream.core.media.attachments import OpenedFile
from samestream.core.trust.audiences import is_room
from samestream.core.trust.closing_phrases import is_farewell
from samestream.core.trust.visits import VisitState
from samestream.core.turn import limits
from samestream.ledger.store import Ledger

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")  # These do not follow the locale, as "%a" would.


def clock_text(at: datetime, zone: tzinfo | None) -> str:
    """Return the time as a model is told it with each message."""
    local = at.astimezone(zone)
    return f"{WEEKDAYS[local.weekday()]} {local:%Y-%m-%d %H:%M %Z}"


class IncomingMessage(NamedTuple):
    """A line or a channel hands this to the resident. Secrets have not yet been taken out of it."""

    text: str
    key: str  # A message that is sent again has the same key, and is stored only once.
    line: str
    at: datetime
    guest: str | None = None  # In a room, this names a speaker who is not the owner.
    quotes: tuple[Quote, ...] = ()
    via: Via | None = None
    chat: int = 0
    files: Sequence[OpenedFile] = ()
    device: int = 0
    attended: bool = False  # The owner will follow its turn, and can answer a question in place.

    @property
    def objection(self) -> str | None:
        """This says why the message cannot be taken, if it cannot. One with files needs no text."""
        flaw = limits.find_message_problem(self.text + "".join(quote.text for quote in self.quotes))
        return None if flaw == "empty" and self.files else flaw

    def drafts(self, visit_state: VisitState, ledger: Ledger, settings: Settings, window: int) -> list[EntryDraft]:
        """Return the message, its files, and if it is a closing phrase, the closing. `window` is the model's."""
        assert self.guest is None or is_room(visit_state.view.audience), "only a room has guests"
        redact = settings.redact
        seq = ledger.tip.seq + 1
        parts = [self.text, *attachments.voice_note_texts(self.files)]
        text = "\n".join(part for part in parts if part)
        quotes = self._quotes_to_store(ledger, redact)
        attached, file_drafts = attachments.prepare_for_ledger(self.files, seq, seq + 1, window)
        message = Message(
            text=redact(text),
            clock=clock_text(self.at, settings.zone),
            line=self.line,
            key=self.key,
            speaker=redact(self.guest or ""),
            quotes=quotes,
            via=self.via,
            files=attachments.with_paths(attached) if visit_state.is_trusted else attached,
            device=self.device,
        )
        actor = self._actor_in(visit_state)
        drafts = [EntryDraft(message, actor, (self.chat,) if self.chat else ())]
        drafts += [replace(draft, actor=actor) for draft in file_drafts]
        is_only_words = all(file.kind == "voice" for file in attached)
        closing_phrases = settings.config.trust.closing_phrases
        if is_only_words and not visit_state.is_public and is_farewell(text, closing_phrases):
            drafts.append(EntryDraft(Closing("phrase"), "owner", (seq,)))
        return drafts

    def _quotes_to_store(self, ledger: Ledger, redact: Callable[[str], str]) -> tuple[Quote, ...]:
        """Leave out quotes of erased posts. This is done at the last moment, since an erase can come at any time."""
        quotes = []
        for quote in self.quotes:
            if quote.post and ledger.is_post_erased(quote.post):
                continue
            quotes.append(Quote(quote.how, redact(quote.speaker), redact(quote.text), quote.post))
        return tuple(quotes)

    def _actor_in(self, visit_state: VisitState) -> Actor:
        if visit_state.terms.tool:
            return "tool"
        return "owner" if self.guest is None else "guest"
