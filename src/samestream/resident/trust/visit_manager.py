"""Opening, renewing and ending visits. A line keeps to one *lane*: a visit, and those that follow it."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.ledger_writer import LiveVisit
from samestream.agent.services import Services
from samestream.core import limits
from samestream.core.api.trust import TrustInfo, TrustRequest
from samestream.core.entries import (
    Actor,
    CloseReason,
    Closing,
    Contract,
    Device,
    Entry,
    EntryDraft,
    Manner,
    Origin,
    Renewal,
    Revocation,
    Visit,
)
from samestream.core.trust import contracts, visits
from samestream.core.trust.audiences import is_room
from samestream.core.trust.visits import VisitState
from samestream.errors import ContractError, NotFoundError, SamestreamError, TooManyRequestsError
from samestream.home.clock import now
from samestream.home.contract_files import demand_lawful, load_contract
from samestream.i18n import Phrase
from samestream.ledger import benches
from samestream.resident.identity.devices import refusal_of
from samestream.resident.models import preferences

LOOK = 5.0  # seconds between looks at the wall clock, which goes on while a laptop is shut and timers do not


class NextVisit(NamedTuple):
    visit: Visit
    manner: str
    last: VisitState | None


def which(lane: int) -> str:
    """What `trust renew` needs after it, to mean this lane."""
    return f" {lane}" if lane else ""


def held_in(live_visit: LiveVisit) -> list[int]:
    return [
        message.seq
        for message in live_visit.bench.queued
        if message.visit == live_visit.view.visit and live_visit.state.held
    ]


class VisitManager:
    """`on_closing` hears when a visit has begun to close."""

    def __init__(self, services: Services, on_closing: Callable[[], None]) -> None:
        self._services, self._writer, self._ledger, self._on_closing = (
            services,
            services.writer,
            services.writer.ledger,
            on_closing,
        )
        self.fault: SamestreamError | None = None  # in the config's [trust], so that its last good one may be wider
        self._timer: asyncio.TimerHandle | None = None

    def lane_of(self, visit: int, device: int | None = None) -> int:
        """With `device`, it must be that one's, or for 0 no limited device's."""
        if not visit:
            return 0
        visit_state = benches.visit_state_of(self._ledger, visit)
        if not visit_state or is_room(visit_state.view.audience) or device not in (None, _limited_to(visit_state)):
            raise NotFoundError("request.no_visit", visit=visit)
        return visit_state.terms.lane

    def open_in(self, lane: int) -> LiveVisit | None:
        return next(
            (s for s in self._writer.live_visits.values() if s.state.terms.lane == lane and s.state.is_open), None
        )

    def live_visit_for(self, lane: int) -> LiveVisit:
        """The visit that takes the lane's next message."""
        if self.fault:
            raise self.fault
        if live_visit := self._current(lane):
            self._vetted(live_visit.state.contract, "contract")  # its model may have left the config
            if live_visit.state.held and self._services.config.trust.renew == "auto":
                self.renew(lane)
            return live_visit
        self._vetted((terms := self._next(lane)).visit.contract, "contract")
        live_visit = self._open(terms, "resident")
        if terms.visit.revoked:
            self._writer.notices.add(Phrase("trust.still_revoked", which=which(lane)))
        elif terms.last and terms.last.terms.contract != live_visit.state.terms.contract:
            self._writer.notices.add(Phrase("trust.followed", scope=live_visit.state.contract.scope))
        elif (
            terms.last
            and terms.last.why in visits.LAPSES
            and not terms.visit.held
            and not is_room(live_visit.view.audience)
        ):
            self._writer.notices.add(Phrase("trust.renewed", scope=live_visit.state.contract.scope))
        return live_visit

    def preview(self, lane: int) -> LiveVisit:
        """The same, without writing. If none is open, it is a visit that is not on the ledger."""
        if live_visit := self._current(lane):
            return live_visit
        terms, last = (found := self._next(lane)).visit, found.last
        view = visits.view_of(self._ledger.tip.seq + 1, terms, last.view if last else None)
        return LiveVisit(
            self._writer, VisitState(view, terms, now(), "CLOSED" if last else "IDLE", terms.held, manner=found.manner)
        )

    def grant(self, lane: int, asked: TrustRequest, device: int) -> tuple[int, list[int]]:
        """Gives the line's lane from now on, and the held messages that this lets through."""
        contract = self._vetted(asked.contract, "contract") if asked.contract else self._default()
        standing, by_default = None, not asked.contract
        with suppress(SamestreamError):  # a default that cannot be read does not keep the owner from setting another
            standing = self.preview(0).state
            by_default |= contract == contracts.PRESETS["continuity"] == self._default()  # no default can be wider
        same = bool(standing and standing.asked == contract)
        if asked.to == "standing":
            if contract.model and self._services.preferred.get(0):
                preferences.record(self._services, 0, None)
            if standing and same and standing.terms.by_default == by_default:
                return lane, self.renew(0)
            visit = Visit(
                contract, by_default=by_default, takes_over=bool(standing and same and visits.hands_on(standing))
            )
            self._open(NextVisit(visit, contract.manner, standing), "owner")
            return lane, []
        self._demand_room()
        self.end([self.open_in(lane)] if lane else [], "replaced")
        lent = standing and not standing.terms.revoked and not standing.held
        if asked.to == "line" and same and lent and contracts.keeps_bench(contract):
            return 0, []
        terms = NextVisit(Visit(contract, self._ledger.tip.seq + 1, device=device), contract.manner, None)
        return self._open(terms, "owner").view.visit, []

    def lend(self, lane: int, seq: int, device: Device, contract: Contract) -> int:
        """A limited device's visit, in place of its `lane`. While the owner's own trust is revoked, so is this."""
        if not contracts.suits(device, contract):
            raise refusal_of(device)
        contract = self._vetted(contract, "contract")
        self._demand_room(seq)
        revoked = any(self.preview(each).state.terms.revoked for each in {0, lane})
        self.end([self.open_in(lane)] if lane else [], "replaced")
        visit = Visit(contract, self._ledger.tip.seq + 1, revoked=revoked, device=seq, limited=True, tool=device.tool)
        return self._open(NextVisit(visit, contract.manner, None), "tool" if device.tool else "owner").view.visit

    def admit_room(self) -> int:
        """A group's standing visit. Gives its lane, for the channel to keep."""
        terms = NextVisit(Visit(contracts.ROOM, self._ledger.tip.seq + 1), "", None)
        return self._open(terms, "owner", room=True).view.visit

    def attending(self, origin: Origin) -> LiveVisit | None:
        """The visit in which the owner asked for something, or its successor, if that has the same terms."""
        with suppress(SamestreamError):
            if origin.principal == "owner" and (not origin.lane or self.open_in(origin.lane)):
                same = self.preview(origin.lane).state.contract == origin.contract
                return self.live_visit_for(origin.lane) if same else None
        return None

    def unattended(self, contract: Contract, before: Sequence[EntryDraft], within: Sequence[EntryDraft]) -> list[Entry]:
        """One commit, with a visit that closes once it has answered the message among those `within` it."""
        terms = Visit(contract, seq := self._ledger.tip.seq + len(before) + 1, unattended=True)
        drafts = [*before, EntryDraft(terms), *within, EntryDraft(Closing("hang_up"))]
        return self._writer.append(visits.view_of(seq, terms, None), drafts)

    def renew(self, lane: int) -> list[int]:
        """Its time and budget start again, and what was revoked is lent again. Gives the messages that were held."""
        if (live_visit := self._current(lane)) and not live_visit.state.terms.revoked:
            held = held_in(live_visit)
            live_visit.append(EntryDraft(Renewal(), "owner"))
            self.look()
            return held
        terms = self._next(lane)
        self._open(terms._replace(visit=replace(terms.visit, revoked=False, held=False)), "owner")
        return []

    def revoke(self, lane: int | None) -> None:
        """With no lane, every visit of the owner's, and the next of any that has lapsed."""
        ending = [s for s in self._owners() if lane in (None, s.state.terms.lane) and s.state.why != "revoked"]
        drafts = [EntryDraft(Closing("revoked"), "owner", view=live_visit.view) for live_visit in ending]
        if lane is None:
            drafts.append(EntryDraft(Revocation(), "owner"))
        elif not ending and (last := self._last(lane)):
            drafts.append(EntryDraft(Closing("revoked"), "owner", view=last.view))
        elif not ending:
            self._open(NextVisit(replace((first := self._next(lane)).visit, revoked=True), first.manner, None), "owner")
        self._writer.main.append(*drafts)
        self._on_closing()

    def end(self, ending: Iterable[LiveVisit | None], why: CloseReason) -> None:
        if drafts := [EntryDraft(Closing(why), view=live_visit.view) for live_visit in ending if live_visit]:
            self._writer.main.append(*drafts)
            self._on_closing()

    def look(self) -> None:
        """Begin to close what is due, and look again in time."""
        if self._writer.why:
            return
        at, running = (
            now(),
            [live_visit for live_visit in self._writer.live_visits.values() if live_visit.state.is_running],
        )
        if running and not self._timer:
            wait = min(LOOK, max(min(live_visit.state.ends for live_visit in running) - at, 50) / 1000)
            self._timer = asyncio.get_running_loop().call_later(wait, self._ring)
        for live_visit in running:
            revoked = (
                not is_room(live_visit.view.audience) and self._ledger.latest_seq([Revocation]) > live_visit.view.visit
            )
            if why := "revoked" if revoked else visits.due(live_visit.state, at):  # as after a recovery
                self.end([live_visit], why)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def described(self, lane: int) -> TrustInfo:
        live_visit = self.preview(lane)
        others = [each for each in self._owners() if each is not live_visit and each.state.terms.lane != lane]
        state = next(
            (s.state.phase for s in self._owners() if s.state.terms.lane == lane and not live_visit.state.is_open), None
        )
        mine = visits.described(live_visit.state, live_visit in self._writer.live_visits.values(), now())
        return replace(
            mine, state=state or mine.state, others=tuple(visits.described(each.state, True, now()) for each in others)
        )

    def _current(self, lane: int) -> LiveVisit | None:
        """The open visit, unless the default that it follows has changed."""
        self.look()
        live_visit = self.open_in(lane)
        return (
            None
            if live_visit and live_visit.state.terms.by_default and self._default() != live_visit.state.asked
            else live_visit
        )

    def _demand_room(self, limited: int = 0) -> None:
        """Each limited device has its own count, so that none can use up the owner's."""
        if (
            sum(
                bool(s.state.terms.lane) and not s.state.terms.unattended and _limited_to(s.state) == limited
                for s in self._owners()
            )
            >= limits.VISITS
        ):
            raise TooManyRequestsError("request.many_visits", limit=limits.VISITS)

    def _ring(self) -> None:
        self._timer = None
        with suppress(SamestreamError):  # as on a full disk
            self.look()

    def _owners(self) -> list[LiveVisit]:
        return [live_visit for live_visit in self._writer.live_visits.values() if not is_room(live_visit.view.audience)]

    def _last(self, lane: int) -> VisitState | None:
        live_visit = self._writer.live_visits.get(visit := benches.last_of(self._ledger, lane))
        return live_visit.state if live_visit else benches.visit_state_of(self._ledger, visit)

    def _next(self, lane: int) -> NextVisit:
        last, ask = self._last(lane), self._services.config.trust.renew == "ask"
        if lane and not last:
            raise NotFoundError("request.no_visit", visit=lane)
        room = bool(last and is_room(last.view.audience))
        revoked = not room and self._ledger.latest_seq([Revocation]) > (last.view.visit if last else 0)
        following = visits.successor(last, revoked, ask and not room) if last else None
        if last and following and not following.by_default:
            return NextVisit(following, last.manner, last)
        default = self._default()
        if not following or following.contract != replace(default, manner=""):
            following = Visit(default, by_default=True, revoked=following.revoked if following else revoked)
        return NextVisit(following, default.manner, last)

    def _default(self) -> Contract:
        if self.fault:
            raise self.fault
        services = self._services
        try:
            return self._vetted(
                load_contract(services.config.trust.default, services.home.path), services.config.trust.default
            )
        except SamestreamError as error:
            raise SamestreamError("trust.default", why=error) from error

    def _vetted(self, contract: Contract, where: str) -> Contract:
        demand_lawful(contract, where)
        if contract.model and contract.model not in (names := self._services.config.offered):
            raise ContractError("contract.no_model", path=where, names=", ".join(names))
        return replace(contract, manner=self._services.secrets.scrub(contract.manner)) if contract.manner else contract

    def _open(self, terms: NextVisit, actor: Actor, room: bool = False) -> LiveVisit:
        """The lane's open visit, if it has one, ends in the same commit."""
        old, last = self.open_in(terms.visit.lane), terms.last
        drafts = [EntryDraft(Closing("replaced"), actor, view=old.view)] if old else []
        view = visits.view_of(self._ledger.tip.seq + len(drafts) + 1, terms.visit, last.view if last else None, room)
        drafts.append(EntryDraft(replace(terms.visit, contract=replace(terms.visit.contract, manner="")), actor))
        self._writer.append(view, drafts + [EntryDraft(Manner(terms.manner), "owner")] * bool(terms.manner))
        live_visit = self._writer.live_visits[view.visit]
        self.stop()
        self._timer = asyncio.get_running_loop().call_later(0, self._ring)  # not now: its message comes first
        if old and held_in(old):
            self._writer.notices.add(Phrase("trust.unsent"))
        if old:
            self._on_closing()
        return live_visit


def _limited_to(visit_state: VisitState) -> int:
    return visit_state.terms.device if visit_state.terms.limited else 0
