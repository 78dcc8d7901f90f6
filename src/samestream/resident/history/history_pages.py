"""The history as a reader wants it: a page of rows, each with where it came from and how it stands."""

from typing import Any

from samestream.agent.settings import Settings
from samestream.agent.work.unattended_turns import OWN
from samestream.core import entries as e
from samestream.core.api.history import LONGEST, LONGEST_REPLY, HistoryFile, HistoryPage, HistoryQuery, HistoryRow
from samestream.core.fold import replaced
from samestream.core.history import entry_text
from samestream.core.times import moment
from samestream.core.trust.audiences import LOCAL, is_local
from samestream.i18n import tell, tell_cause
from samestream.ledger import benches
from samestream.ledger import history as ledger_history
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.memory import recall
from samestream.memory.working_tree import diff_of
from samestream.resident.bench.bench_views import BenchSnapshot
from samestream.resident.channels.chats import Chats
from samestream.resident.identity.devices import Devices
from samestream.resident.work import work_views

MOST_CITES = 20


class HistoryPages:
    def __init__(
        self, ledger: Ledger, settings: Settings, work_items: WorkItems, chats: Chats, devices: Devices
    ) -> None:
        self._ledger = ledger
        self._settings = settings
        self._work_items = work_items
        self._chats = chats
        self._devices = devices

    def page(self, asked: HistoryQuery, snapshot: BenchSnapshot) -> HistoryPage:
        """Each row's standing is the one that it has on the snapshot's bench."""
        ledger = self._ledger
        around = asked.around
        if asked.day is not None and (span := recall.between(asked.day or "?", None, self._settings.zone)):
            around = ledger_history.first_since(ledger, span[0])
        if around is not None:
            place = around
            back = asked.limit // 2
        elif asked.after is not None:
            place = asked.after + 1
            back = 0
        else:
            place = ledger.head.seq + 1 if asked.before is None else asked.before
            back = asked.limit
        forward = asked.limit - back
        wanted = ledger_history.listed(asked.also, () if asked.quiet else (*OWN, "reply", "failure", "model_choice"))
        earlier, later = ledger_history.beside(ledger, place, wanted, back + 1, forward + 1)
        found = [*earlier[max(len(earlier) - back, 0) :], *later[:forward]]
        fates = benches.fates(ledger, snapshot.bench, found, snapshot.upto)
        rows = [self._row(entry, fates.get(entry.seq), entry.seq == asked.also) for entry in found]
        meant = (later[:1] or found[-1:]) if asked.day else [each for each in later[:1] if around == each.seq]
        meant_seq = meant[0].seq if meant else None
        return HistoryPage(rows, len(earlier) > back, len(later) > forward, meant_seq, ledger.head.seq)

    def _row(self, entry: e.Entry, fate: benches.Placement | None, whole: bool) -> HistoryRow:
        facts = self._facts(entry)
        text = facts.pop("text") if "text" in facts else entry_text.describe(entry)
        longest = LONGEST_REPLY if entry.kind == "reply" else LONGEST
        shown = text if whole else text[:longest]
        standing, by, why = fate or (None, None, None)
        return HistoryRow(
            seq=entry.seq,
            at=moment(entry.at),
            kind=entry.kind,
            actor=entry.actor,
            audience=entry.audience.removesuffix(LOCAL),
            local_only=is_local(entry.audience),
            visit=entry.visit,
            cites=entry.cites[:MOST_CITES],
            text=shown,
            more=len(text) - len(shown),
            standing=standing,
            by=by,
            why=why,
            **facts,
        )

    def _facts(self, entry: e.Entry) -> dict[str, Any]:
        match body := entry.body:
            case e.Message(source=e.Source() as source):
                return {"text": body.text, "source": source.kind, "name": source.name or None, "brought": source.text}
            case e.Order() if order := self._work_items.get(e.Order, entry.seq):
                waiting = work_views.order_info(order, self._settings.config) if order.state == "waiting" else None
                return {"name": body.action, "state": order.state, "order": waiting}
            case e.Message():
                chat = self._chats.get(entry.cites[0]) if entry.cites else None
                origin = chat.channel if chat else self._devices.name_of(body.device)
                name, files = body.speaker or None, _files(body.files)
                return {"text": body.text, "name": name, "origin": origin, "quotes": body.quotes, "files": files}
            case e.Reply():
                return {"files": _files(body.files), "name": None if body.stop == "end" else tell(f"stop.{body.stop}")}
            case e.Failure() | e.Setback():
                return {"text": f"{tell_cause(body.cause, body.detail)} {tell(f'fix.{body.cause}')}".strip()}
            case e.ToolCall():
                return {"text": body.arguments, "name": body.name}
            case e.MemoryCommit():
                return {"text": diff_of(self._ledger, entry), "name": body.path}
            case e.Imported():
                return {"name": body.speaker, "origin": moment(body.at)}
            case e.Opinion():
                return {"name": body.model}
            case e.ModelChoice():
                return {"name": body.target.model}
            case e.Handover():
                return {"name": f"{body.node} ({body.address})" if body.address else body.node}
            case e.Recovery() if not (body.breaks or entry.cites) and (before := self._ledger.get(entry.seq - 1)):
                return {"origin": moment(before.at)}  # all is whole up to then
            case e.Sleep() | e.Drop():
                count = ledger_history.said_among(self._ledger, replaced(entry))
                return {"count": count, "name": body.why} | ({"text": ""} if isinstance(body, e.Drop) else {})
        return {}


def _files(files: tuple[e.Attached, ...]) -> tuple[HistoryFile, ...]:
    return tuple(HistoryFile(f.name, f.kind, f.seq or None, f.lack and tell(f"lack.{f.lack}")) for f in files)
