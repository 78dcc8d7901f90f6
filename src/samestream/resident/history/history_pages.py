"""This module serves the history a page at a time. Each row says where it came from, and how it stands on a bench."""

from typing import Any

from samestream.agent.settings import Settings
from samestream.agent.work.unattended_turns import SINGLE_TURN_KINDS
from samestream.core import entries as e
from samestream.core.api.history import (
    MAX_REPLY_ROW_CHARS,
    MAX_ROW_CHARS,
    HistoryFile,
    HistoryPage,
    HistoryQuery,
    HistoryRow,
)
from samestream.core.fold import seqs_replaced_by
from samestream.core.history import entry_text
from samestream.core.timestamps import to_iso_time
from samestream.core.trust.audiences import LOCAL_SUFFIX, is_local
from samestream.i18n import tell, tell_cause
from samestream.ledger import benches, history
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.memory import recall
from samestream.memory.version_chain import diff_from_previous
from samestream.resident.bench.bench_views import BenchSnapshot
from samestream.resident.channels.chats import Chats
from samestream.resident.identity.devices import Devices
from samestream.resident.work import work_views

MAX_ROW_CITES = 20
# These are hidden for a run that had nothing to report.
QUIET_RUN_KINDS = (*SINGLE_TURN_KINDS, "reply", "failure", "model_choice")


class HistoryPages:
    """This turns entries into the rows that the pages and the terminal show."""

    def __init__(
        self, ledger: Ledger, settings: Settings, work_items: WorkItems, chats: Chats, devices: Devices
    ) -> None:
        self._ledger = ledger
        self._settings = settings
        self._work_items = work_items
        self._chats = chats
        self._devices = devices

    def page(self, query: HistoryQuery, snapshot: BenchSnapshot) -> HistoryPage:
        """Return the rows that the query asks for. Each has the standing that it has on the snapshot's bench."""
        ledger = self._ledger
        centre_seq = self._centre_of(query)
        if centre_seq is not None:
            start_seq = centre_seq
            rows_before = query.limit // 2
        elif query.after is not None:
            start_seq = query.after + 1
            rows_before = 0
        else:
            start_seq = ledger.head.seq + 1 if query.before is None else query.before
            rows_before = query.limit
        rows_after = query.limit - rows_before

        # One more entry is read on each side, to learn whether there is another page.
        is_listed = history.listing_condition(query.also, () if query.quiet else QUIET_RUN_KINDS)
        earlier, later = history.entries_around(ledger, start_seq, is_listed, rows_before + 1, rows_after + 1)
        first_index = max(len(earlier) - rows_before, 0)
        page_entries = earlier[first_index:] + later[:rows_after]
        placements = benches.placements_of(ledger, snapshot.bench, page_entries, snapshot.upto)
        rows = [self._row(entry, placements.get(entry.seq), query) for entry in page_entries]

        sought_seq = None
        if later and (query.day or later[0].seq == centre_seq):
            sought_seq = later[0].seq
        elif query.day and page_entries:  # Nothing came on or after that day, so the last entry is the nearest.
            sought_seq = page_entries[-1].seq
        return HistoryPage(
            rows,
            older=len(earlier) > rows_before,
            newer=len(later) > rows_after,
            found=sought_seq,
            head=ledger.head.seq,
        )

    def _centre_of(self, query: HistoryQuery) -> int | None:
        """Return the seq that belongs in the middle of the page, if the query names an entry or a day."""
        if query.day is None:
            return query.around
        day = query.day or "?"  # An empty day is refused as a bad one is.
        span = recall.parse_span(day, None, self._settings.zone)
        return history.first_seq_since(self._ledger, span[0]) if span else query.around

    def _row(self, entry: e.Entry, placement: benches.Placement | None, query: HistoryQuery) -> HistoryRow:
        """Return an entry's row. Its text is cut short unless the query names it."""
        whole = entry.seq == query.also
        fields = self._fields_for_kind(entry)
        if history.is_new_file(entry) and not query.quiet and not whole:
            fields["count"] = history.count_new_files_upto(self._ledger, entry.seq)
        text = fields.pop("text") if "text" in fields else entry_text.describe(entry)
        max_chars = MAX_REPLY_ROW_CHARS if entry.kind == "reply" else MAX_ROW_CHARS
        shown = text if whole else text[:max_chars]
        return HistoryRow(
            seq=entry.seq,
            at=to_iso_time(entry.at),
            kind=entry.kind,
            actor=entry.actor,
            audience=entry.audience.removesuffix(LOCAL_SUFFIX),
            local_only=is_local(entry.audience),
            visit=entry.visit,
            cites=entry.cites[:MAX_ROW_CITES],
            text=shown,
            more=len(text) - len(shown),
            standing=placement.standing if placement else None,
            by=placement.by if placement else None,
            why=placement.why if placement else None,
            batch=self._batch_of(entry) or None,
            **fields,
        )

    def _fields_for_kind(self, entry: e.Entry) -> dict[str, Any]:
        """Return the fields of a row that depend on the entry's kind. A `text` here replaces the usual description."""
        body = entry.body
        match body:
            case e.Message(source=e.Source() as source):
                return {"text": body.text, "source": source.kind, "name": source.name or None, "brought": source.text}
            case e.Message():
                return self._message_fields(entry, body)
            case e.Order():
                return self._order_fields(entry.seq, body)
            case e.Reply():
                early_stop = None if body.stop == "end" else tell(f"stop.{body.stop}")
                return {"files": _describe_files(body.files), "name": early_stop}
            case e.Failure() | e.Setback():
                cause = tell_cause(body.cause, body.detail)
                advice = tell(f"fix.{body.cause}")
                return {"text": f"{cause} {advice}".strip()}
            case e.ToolCall():
                return {"text": body.arguments, "name": body.name}
            case e.MemoryCommit():
                return self._version_fields(entry, body)
            case e.Imported():
                return {"name": body.speaker, "origin": to_iso_time(body.at)}
            case e.Opinion():
                return {"name": body.model}
            case e.ModelChoice():
                return {"name": body.target.model}
            case e.Handover():
                return {"name": f"{body.node} ({body.address})" if body.address else body.node}
            case e.Recovery() if not body.breaks and not entry.cites:
                last_kept = self._ledger.get(entry.seq - 1)  # The history is whole up to this entry.
                return {"origin": to_iso_time(last_kept.at)} if last_kept else {}
            case e.Sleep():
                return {"count": self._count_replaced_by(entry), "name": body.why}
            case e.Drop():
                return {"count": self._count_replaced_by(entry), "name": body.why, "text": ""}
        return {}

    def _batch_of(self, entry: e.Entry) -> int:
        """Return the number of the batch that an entry is shown with, or 0. A sleep's is that of its errand."""
        if isinstance(entry.body, e.MemoryCommit):
            return entry.body.batch
        if isinstance(entry.body, e.Sleep) and entry.actor != "resident":  # A corrected summary stands alone.
            request = self._ledger.get(entry.cites[0])
            return request.body.errand if request and isinstance(request.body, e.ModelRequest) else 0
        opening = self._ledger.get(entry.bench) if entry.bench else None
        return entry.bench if opening and opening.kind == "errand" else 0

    def _version_fields(self, entry: e.Entry, version: e.MemoryCommit) -> dict[str, Any]:
        return {
            "text": diff_from_previous(self._ledger, entry),
            "name": version.path,
            "undoes": bool(version.undoes),
            "deletes": version.text is None,
            "moved_to": version.moved_to or None,
        }

    def _count_replaced_by(self, entry: e.Entry) -> int:
        """Return how many messages and replies a sleep or a drop took off the bench."""
        return history.count_messages_and_replies(self._ledger, seqs_replaced_by(entry))

    def _message_fields(self, entry: e.Entry, message: e.Message) -> dict[str, Any]:
        chat = self._chats.get(entry.cites[0]) if entry.cites else None
        return {
            "text": message.text,
            "name": message.speaker or None,
            "origin": chat.channel if chat else self._devices.name_of(message.device),
            "quotes": message.quotes,
            "files": _describe_files(message.files),
        }

    def _order_fields(self, seq: int, body: e.Order) -> dict[str, Any]:
        """Return an order's fields. One that waits is described in full, so that the owner can answer it there."""
        order = self._work_items.get(e.Order, seq)
        if not order:
            return {}
        info = work_views.order_info(order, self._settings.config) if order.state == "waiting" else None
        return {"name": body.action, "state": order.state, "order": info}


def _describe_files(files: tuple[e.Attached, ...]) -> tuple[HistoryFile, ...]:
    return tuple(map(_describe_file, files))


def _describe_file(file: e.Attached) -> HistoryFile:
    problem = tell(f"lack.{file.lack}") if file.lack else None
    return HistoryFile(file.name, file.kind, file.seq or None, problem)
