"""A message on its way in, and the entries that it becomes."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.settings import Settings
from samestream.core import limits
from samestream.core.entries import Actor, Closing, EntryDraft, Message, Quote, Via
from samestream.core.media import attachments
from samestream.core.media.attachments import OpenedFile
from samestream.core.trust import visits
from samestream.core.trust.audiences import is_room
from samestream.core.trust.visits import VisitState
from samestream.ledger.store import Ledger

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def clock_text(at: datetime, zone: tzinfo | None) -> str:
    """Return the time as a model is told it with each message."""
    local = at.astimezone(zone)
    return f"{DAYS[local.weekday()]} {local:%Y-%m-%d %H:%M %Z}"


class IncomingMessage(NamedTuple):
    text: str
    key: str
    line: str
    at: datetime
    guest: str | None = None  # in a room, a speaker who is not the owner
    quotes: tuple[Quote, ...] = ()
    via: Via | None = None
    chat: int = 0
    files: Sequence[OpenedFile] = ()
    device: int = 0

    @property
    def objection(self) -> str | None:
        flaw = limits.objection(self.text + "".join(quote.text for quote in self.quotes))
        return None if flaw == "empty" and self.files else flaw

    def drafts(self, visit_state: VisitState, ledger: Ledger, settings: Settings, window: int) -> list[EntryDraft]:
        """Return the message, its files, and if it is a closing phrase, the closing. `window` is the model's."""
        assert self.guest is None or is_room(visit_state.view.audience), "only a room has guests"
        scrub = settings.scrub
        seq = ledger.tip.seq + 1
        text = "\n".join(filter(None, [self.text, *attachments.spoken(self.files)]))
        kept = [each for each in self.quotes if not (each.post and ledger.is_erased(each.post))]  # as late as can be
        quotes = tuple(Quote(each.how, scrub(each.speaker), scrub(each.text), each.post) for each in kept)
        attached, files = attachments.stored(self.files, seq, seq + 1, window)
        clock = clock_text(self.at, settings.zone)
        message = Message(
            scrub(text), clock, self.line, self.key, scrub(self.guest or ""), quotes, self.via, attached, self.device
        )
        actor = self._actor_in(visit_state)
        drafts = [EntryDraft(message, actor, (self.chat,) if self.chat else ())]
        drafts += [replace(file, actor=actor) for file in files]
        is_only_words = all(each.kind == "voice" for each in attached)
        closing_phrases = settings.config.trust.closing_phrases
        if is_only_words and not visit_state.is_public and visits.is_farewell(text, closing_phrases):
            drafts.append(EntryDraft(Closing("phrase"), "owner", (seq,)))
        return drafts

    def _actor_in(self, visit_state: VisitState) -> Actor:
        if visit_state.terms.tool:
            return "tool"
        return "owner" if self.guest is None else "guest"
