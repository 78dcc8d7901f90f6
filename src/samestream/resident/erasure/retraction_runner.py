"""This module carries out what the owner takes back in plain words: when the turn ends, or once they approve it."""

from collections.abc import Callable, Collection, Sequence

from samestream.agent.erasure.eraser import Eraser
from samestream.agent.erasure.preparation import PreparedErasure
from samestream.agent.erasure.restorer import Restorer
from samestream.agent.erasure.retraction_planner import MAX_LISTED_PATHS, RetractionPlanner
from samestream.agent.erasure.retraction_taker import RetractionPlan
from samestream.agent.erasure.secluder import Secluder
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.note_undo import NoteUndo
from samestream.core.api.erasure import ErasureRequest
from samestream.core.entries import Entry, EntryDraft, Forget, Order, Retraction
from samestream.core.memory.batches import batch_of
from samestream.core.trust.audiences import Reach
from samestream.errors import NotFoundError, SamestreamError
from samestream.i18n import Phrase
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.memory.change_batches import find_batch
from samestream.resident.erasure.erasure_queue import ErasureQueue
from samestream.resident.trust.lanes import Lanes
from samestream.resident.trust.off_record import OffRecord
from samestream.work.actions.take_back import TakeBackAction

NO_REACH = Reach("shared", notes=False, history=False)


class RetractionRunner:
    """This does what a retraction asks, and says what it did. Its caller sees that nothing else runs meanwhile."""

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        planner: RetractionPlanner,
        eraser: Eraser,
        erasure_queue: ErasureQueue,
        secluder: Secluder,
        restorer: Restorer,
        note_undo: NoteUndo,
        lanes: Lanes,
        off_record: OffRecord,
        sync_from_disk: Callable[[], None],
        cancel_order: Callable[[int], None],
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._planner = planner
        self._eraser = eraser
        self._erasure_queue = erasure_queue
        self._secluder = secluder
        self._restorer = restorer
        self._note_undo = note_undo
        self._lanes = lanes
        self._off_record = off_record
        self._sync_from_disk = sync_from_disk
        self._cancel_order = cancel_order

    async def plan(self, retraction: Retraction, messages: Collection[int], reach: Reach) -> RetractionPlan:
        self._sync_from_disk()
        return self._planner.describe(retraction, await self._planner.preview(retraction, messages), messages, reach)

    async def final_plan(
        self, retraction: Retraction, messages: Collection[int]
    ) -> tuple[RetractionPlan, PreparedErasure | None]:
        """Plan a retraction that the owner has approved, to be carried out before anything else is awaited."""
        await self._erasure_queue.index_every_note()
        prepared = await self._planner.prepare(retraction, messages)
        return self._planner.describe(retraction, prepared, messages, NO_REACH), prepared

    async def finish_erasing(self) -> None:
        await self._erasure_queue.finish()

    def undoable(self) -> list[Entry]:
        """Return what an undo could be about: forgets, waiting orders, and the last seclusion, erase and change."""
        targets = [run[0] for run in self._restorer.undoable_forgets()]
        targets += self._waiting_orders()
        targets += self._ledger.where(entries.c.kind == "seclusion", entries.c.actor == "owner", newest=1)
        targets += self._ledger.where(entries.c.kind == "erase", entries.c.actor == "owner", newest=1)
        try:
            return [*targets, find_batch(self._ledger, "").versions[-1]]
        except NotFoundError:  # The agent has changed no note.
            return targets

    def undo_changes(self, seq: int) -> list[str]:
        """Take back the changes to notes that were made together with this one, and return their paths."""
        self._sync_from_disk()
        batch = self._planner.batch_with(seq)
        paths = [change.path for change in batch.standing_changes]
        undo_number = batch_of(self._note_undo.undo(batch)[0])
        self._writer.notices.add(Phrase("retraction.undone", paths=", ".join(paths), seq=undo_number))
        return paths

    def withdraw(self, order: int) -> None:
        self._cancel_order(order)

    def carry_out(
        self,
        retraction: Retraction,
        exchange: Sequence[Entry],
        report: Callable[[Phrase], list[EntryDraft]],
        approved: PreparedErasure | None = None,
    ) -> Phrase:
        """Carry it out, and return what the owner is told.

        `exchange` has the messages and the ending of the turn that asked. `report` makes the entries that record what
        the owner is told, which for a forget or a seclusion are in the same commit. One that needed the owner's leave
        takes just what was `approved`.
        """
        if not approved:
            self._sync_from_disk()
        messages = [entry.seq for entry in exchange if entry.kind == "message"]
        match retraction.how:
            case "forget":
                return self._forget(approved or self._planner.prepare_at_once(retraction, messages), messages, report)
            case "private":
                told = Phrase("retraction.private")
                self._secluder.carry_out(approved or self._planner.prepare_at_once(retraction, messages), report(told))
                return told
            case "off_record":
                return self._go_off_record(exchange, messages, report)
            case "erase":
                assert approved, "An erase always waits for the owner."
                return self._erase(approved)
            case "on_record":
                was_off = self._off_record.end(self._lanes.lane_of(exchange[0].visit)) is not None
                return Phrase("retraction.on_record" if was_off else "retraction.not_off_record")
            case "undo":
                return self._undo(retraction.chosen[0])

    def _erase(self, prepared: PreparedErasure) -> Phrase:
        self._erasure_queue.remove(ErasureRequest(erase=True), prepared)
        if not prepared.shown.left:
            return Phrase("retraction.erased")
        # A file's name may hold the words, so only a notice, which is not stored, names what is left.
        self._writer.notices.add(Phrase("removal.incomplete", paths=", ".join(prepared.shown.left[:MAX_LISTED_PATHS])))
        raise SamestreamError("retraction.incomplete")

    def _forget(
        self, prepared: PreparedErasure, messages: Sequence[int], report: Callable[[Phrase], list[EntryDraft]]
    ) -> Phrase:
        for order in self._waiting_orders():
            prepared.plan.gone.pop(order.seq, None)  # No model can see it, and the owner may still want its erase.
        self._eraser.carry_out(ErasureRequest(), prepared, Forget(), report(Phrase("retraction.forgotten_mark")))

        kinds = list(prepared.plan.gone.values())
        has_taken_others = bool(self._planner.others_taken(prepared, messages))
        return Phrase(
            "retraction.forgotten" if has_taken_others else "retraction.forgotten_request",
            count=kinds.count("message") + kinds.count("reply") + kinds.count("imported"),
            files=", ".join(prepared.texts) or Phrase("retraction.no_files"),
            seq=self._restorer.undoable_forgets()[-1][0].seq,
        )

    def _go_off_record(
        self, exchange: Sequence[Entry], messages: Sequence[int], report: Callable[[Phrase], list[EntryDraft]]
    ) -> Phrase:
        """Open the visit first, so that after a crash the talk cannot go on under the old one."""
        live_visit = self._off_record.begin(self._lanes.lane_of(exchange[0].visit))
        told = Phrase("retraction.off_record")
        prepared = self._planner.prepare_at_once(Retraction("off_record"), messages)
        self._eraser.carry_out(ErasureRequest(), prepared, Forget(off_record=True), report(told))
        self._off_record.carry_in(live_visit, exchange)
        if prepared.texts:
            # A file's name may tell what was said, so this is a notice alone, which is not stored.
            self._writer.notices.add(Phrase("retraction.off_record_files", files=", ".join(prepared.texts)))
        return told

    def _undo(self, seq: int) -> Phrase:
        target = self._ledger.get(seq)
        if target and target.kind == "forget":
            prepared = self._restorer.prepare(seq)
            self._restorer.carry_out(prepared)
            return Phrase("removal.partly_restored") if prepared.erased_count else Phrase("removal.restored")
        self._note_undo.undo(self._planner.batch_with(seq))
        return Phrase("retraction.undone_as_shown")

    def _waiting_orders(self) -> list[Entry]:
        orders = self._writer.work_items.open(Order)
        name = TakeBackAction.declaration.name
        return [order.entry for order in orders if order.body.action == name and order.state == "waiting"]
