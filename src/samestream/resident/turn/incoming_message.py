"""A message on its way in, and the entries that it becomes."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.ledger_writer import LiveVisit
from samestream.agent.services import Services
from samestream.agent.visit_context import VisitContext
from samestream.core import limits
from samestream.core.entries import Actor, Closing, EntryDraft, Message, Quote, Via
from samestream.core.media import attachments
from samestream.core.media.attachments import OpenedFile
from samestream.core.trust import visits
from samestream.core.trust.audiences import is_room

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def clock_of(at: datetime, services: Services) -> str:
    now = at.astimezone(services.config.zone)
    return f"{DAYS[now.weekday()]} {now:%Y-%m-%d %H:%M %Z}"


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

    def drafts(self, services: Services, live_visit: LiveVisit) -> list[EntryDraft]:
        """The message, its files, and if it is a closing phrase, the closing."""
        assert self.guest is None or is_room(live_visit.view.audience), "only a room has guests"
        ledger = services.writer.ledger
        scrub, clock, seq = services.secrets.scrub, clock_of(self.at, services), ledger.tip.seq + 1
        text = "\n".join(filter(None, [self.text, *attachments.spoken(self.files)]))
        kept = [each for each in self.quotes if not (each.post and ledger.is_erased(each.post))]  # as late as can be
        quotes = tuple(Quote(each.how, scrub(each.speaker), scrub(each.text), each.post) for each in kept)
        window = VisitContext(services, live_visit).model.target.window if self.files else 0
        held, files = attachments.stored(self.files, seq, seq + 1, window)
        message = Message(
            scrub(text), clock, self.line, self.key, scrub(self.guest or ""), quotes, self.via, held, self.device
        )
        actor: Actor = "tool" if live_visit.state.terms.tool else "owner" if self.guest is None else "guest"
        drafts = [
            EntryDraft(message, actor, (self.chat,) if self.chat else ()),
            *(replace(f, actor=actor) for f in files),
        ]
        alone = all(each.kind == "voice" for each in held)
        if alone and not live_visit.state.is_public and visits.is_farewell(text, services.config.trust.closing_phrases):
            drafts.append(EntryDraft(Closing("phrase"), "owner", (seq,)))
        return drafts
