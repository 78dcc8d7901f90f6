"""This module tracks whether this resident speaks for the persona, or has left, moved or been archived."""

import asyncio
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.custody import StandbyKeys
from samestream.core.custody import copy_roles
from samestream.core.custody.move_codes import HandoverSlip, MoveTicket
from samestream.core.entries import Archive, Entry, EntryDraft, Freeze, Handover, Lease, Recovery, Rotation
from samestream.core.identity.handshake import RecoveryGap
from samestream.core.identity.pins import pin_of
from samestream.core.identity.signatures import SigningKey
from samestream.core.timestamps import to_iso_time
from samestream.core.work.order_rules import ORDER_LIFETIME_MS
from samestream.custody import ledger_access, move
from samestream.errors import (
    MoveError,
    NodeChangingError,
    NodeError,
    SamestreamError,
    SupersededError,
    UnapprovedError,
    error_for,
)
from samestream.home.clock import now
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.home.signing_keys import save_pin
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems

RESTARTING_KINDS = ("freeze", "archive", "rotation")  # Each changes the resident's role or its key.
PIN_IS_FINAL = -1  # The pin names a newer generation, and this ledger's head must never replace it.


class RoleKeeper:
    """A resident has one role for life. When that changes it steps down, and the process starts a new resident."""

    def __init__(
        self, home: Home, writer: LedgerWriter, ledger: Ledger, work_items: WorkItems, key: SigningKey, node: str
    ) -> None:
        self._home = home
        self._writer = writer
        self._ledger = ledger
        self._work_items = work_items
        self._key = key
        self._node = node
        self._loop = asyncio.get_running_loop()
        self._pinned_seq = 0
        self.persona_keys = ledger.keys()  # These are the public keys, oldest first.
        self.role = ledger_access.role_in(home, ledger)
        self.has_stepped_down = False
        self.stepped_down = asyncio.Event()
        if self.role != "primary":
            writer.presence_state = copy_roles.PRESENCE_BY_ROLE[self.role]
            writer.pause_reason = self._pause_reason()
        writer.subscribe(self._on_entry)
        self._ledger.database.on_cut = self.step_down

    def step_down(self) -> None:
        """End this resident. It may be called from any thread."""
        self.has_stepped_down = True
        with suppress(RuntimeError):  # The loop has closed, so the resident has ended already.
            self._loop.call_soon_threadsafe(self.stepped_down.set)

    async def keep_pinning(self, seconds: float) -> None:
        """Pin the head of a shared database every so many seconds.

        Such a database can come back with fewer entries than it had, and no client on this machine need have seen the
        lost ones. The pin is what shows the loss.
        """
        while self._ledger.database.is_shared:
            self.pin_head()
            await asyncio.sleep(seconds)

    def pin_head(self) -> None:
        """Save the head of a shared database in the home, if it has moved."""
        if not self._ledger.database.is_shared:
            return
        head = self._ledger.head
        if self._pinned_seq in (PIN_IS_FINAL, head.seq):
            return
        with suppress(OSError):  # The older pin is still true, and the next call tries again.
            save_pin(self._home, pin_of(self.persona_keys, copy_roles.state_version_of(head)))
            self._pinned_seq = head.seq

    def on_generation_seen(self, generation: int) -> None:
        """Step down if one of the owner's devices has seen a newer generation, since the persona goes on elsewhere."""
        if self.role != "primary" or generation <= self._ledger.head.generation:
            return
        newer_version = replace(copy_roles.state_version_of(self._ledger.head), generation=generation)
        save_pin(self._home, pin_of(self.persona_keys, newer_version))
        self._pinned_seq = PIN_IS_FINAL
        self._writer.pause("fault", SupersededError("handshake.outdone"))
        self.step_down()

    def recovery_gaps(self, generation: int) -> tuple[RecoveryGap, ...]:
        """Return the spans of time that recoveries may have lost since a device last saw `generation`."""
        if not 0 < generation < self._ledger.head.generation:
            return ()
        gaps = []
        for recovery in self._ledger.all_of_kind(Recovery):
            if recovery.generation <= generation or self._only_woke_archive(recovery):
                continue
            last_kept = self._ledger.get(recovery.seq - 1)
            if last_kept:
                gap = RecoveryGap(recovery.generation, since=to_iso_time(last_kept.at), until=to_iso_time(recovery.at))
                gaps.append(gap)
        return tuple(gaps)

    def node_addresses(self) -> tuple[str, ...]:
        """Return the addresses of the nodes that share the database, at which a client may find the persona later."""
        if not self._ledger.database.is_shared:
            return ()
        # This import needs the PostgreSQL driver, which is an optional extra.
        from samestream.ledger import lease

        sightings = lease.list_nodes(self._ledger.database)
        return tuple(sighting.record.address for sighting in sightings if sighting.record.address)

    def is_moving_to(self, device: int) -> bool:
        """Return whether the move that has begun, or is done, is to that device."""
        if self.role not in ("leaving", "moved"):
            return False
        freeze = self._ledger.latest_body(Freeze)
        return freeze is not None and device != 0 and freeze.device == device

    def hand_over(self, ticket: MoveTicket) -> HandoverSlip:
        """Sign the persona over to the node that holds the ticket. After this the move cannot be cancelled."""
        if self.role == "copied":
            raise self._pause_reason()
        slip = move.hand_over(self._ledger, self._key, ticket)
        if self.role == "leaving":
            self.step_down()
        return slip

    def cancel_move(self) -> None:
        """Take the lease back, so that the next resident in this process is the primary again."""
        current_role = ledger_access.role_in(self._home, self._ledger)
        if current_role != "leaving":
            raise MoveError("move.too_late" if current_role == "moved" else "move.not_begun")
        self._ledger.append([EntryDraft(Lease(self._node, self._ledger.database.site), "owner")])
        self.step_down()

    def standby_keys_for(self, device: int) -> StandbyKeys:
        """Return the persona's key and config for a standby, if the owner approved that lately and for this key."""
        self._writer.require("write")
        for order in self._work_items.ended():
            is_after_rotation = order.seq > self._ledger.latest_seq([Rotation])
            is_current = is_after_rotation and now() - order.entry.at < ORDER_LIFETIME_MS
            is_approval = order.body.action == "persona:standby" and order.state == "done"
            if is_current and is_approval and msgspec.json.decode(order.body.arguments)["device"] == device:
                return StandbyKeys(read_text(self._home.persona_key) or "", read_text(self._home.config) or "")
        raise UnapprovedError("request.unapproved")

    def _only_woke_archive(self, recovery: Entry) -> bool:
        """Return whether a recovery only woke an archive, and so lost nothing."""
        lease = self._ledger.latest(Lease, before=recovery.seq)
        archive = self._ledger.latest(Archive, before=recovery.seq)
        if not isinstance(recovery.body, Recovery) or recovery.cites:
            return False
        return copy_roles.only_wakes_archive(lease, archive, recovery.body, recovery.generation - 1)

    def _on_entry(self, entry: Entry) -> None:
        if entry.kind in RESTARTING_KINDS:
            self._writer.pause("archive" if entry.kind == "archive" else "freeze", NodeChangingError("node.changing"))
            self.step_down()

    def _pause_reason(self) -> SamestreamError:
        """Return the error that tells callers why nothing can be written here, and where a moved persona has gone."""
        handover = self._ledger.latest_body(Handover) if self.role == "moved" else None
        if not handover:
            return error_for(f"node.{self.role}")
        destination = f"{handover.node} ({handover.address})" if handover.address else handover.node
        error = NodeError("node.moved", node=destination)
        error.elsewhere = (handover.address,) if handover.address else ()
        return error
