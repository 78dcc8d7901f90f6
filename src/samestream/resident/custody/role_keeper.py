"""Whether this resident is the persona. Whenever that changes it ends, and the process begins anew from the ledger."""

import asyncio
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.api.custody import StandbyKeys
from samestream.core.custody import roles
from samestream.core.custody.roles import HandoverSlip, MoveTicket
from samestream.core.entries import Archive, Entry, EntryDraft, Freeze, Handover, Lease, Recovery, Rotation
from samestream.core.identity import handshake
from samestream.core.identity.handshake import RecoveryGap
from samestream.core.identity.signatures import SigningKey
from samestream.core.times import moment
from samestream.core.work import authority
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
from samestream.home.keys import save_pin
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems

UPHEAVALS = ("freeze", "archive", "rotation")


class RoleKeeper:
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
        self._pinned = 0
        self.persona_keys = ledger.keys()  # the public ones, oldest first
        self.role = ledger_access.role_of(ledger)
        self.has_stepped_down = False
        self.stepped_down = asyncio.Event()
        if self.role != "primary":
            writer.presence_state = roles.STATES[self.role]
            writer.pause_reason = self._pause_reason()
        writer.subscribe(self._on_entry)
        self._ledger.database.on_cut = self.step_down

    def step_down(self) -> None:
        """End this resident. It may be called from any thread."""
        self.has_stepped_down = True
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self.stepped_down.set)

    async def keep_pinning(self, seconds: float) -> None:
        """A shared database can come back with less than it had, and no client on this machine need have seen it."""
        while self._ledger.database.is_shared:
            self.pin_head()
            await asyncio.sleep(seconds)

    def pin_head(self) -> None:
        if self._ledger.database.is_shared and self._pinned not in (-1, (head := self._ledger.head).seq):
            with suppress(OSError):
                save_pin(self._home, handshake.pin_of(self.persona_keys, roles.version(head)))
                self._pinned = head.seq

    def on_generation_seen(self, generation: int) -> None:
        """One of the owner's devices has seen that one. If it is newer, the persona goes on somewhere else."""
        if self.role == "primary" and generation > self._ledger.head.generation:
            seen = replace(roles.version(self._ledger.head), generation=generation)
            save_pin(self._home, handshake.pin_of(self.persona_keys, seen))
            self._pinned = -1
            self._writer.pause("fault", SupersededError("handshake.outdone"))
            self.step_down()

    def recovery_gaps(self, generation: int) -> tuple[RecoveryGap, ...]:
        newer = self._ledger.every(Recovery) if 0 < generation < self._ledger.head.generation else []
        return tuple(
            RecoveryGap(entry.generation, moment(before.at), moment(entry.at))
            for entry in newer
            if entry.generation > generation and not self._woke(entry) and (before := self._ledger.get(entry.seq - 1))
        )

    def _woke(self, entry: Entry) -> bool:
        lease, archive = (self._ledger.latest(kind, before=entry.seq) for kind in (Lease, Archive))
        whole = isinstance(entry.body, Recovery) and not entry.cites and entry.body
        return bool(whole and roles.is_waking(lease, archive, whole, entry.generation - 1))

    def node_addresses(self) -> tuple[str, ...]:
        if not self._ledger.database.is_shared:
            return ()
        from samestream.ledger import lease

        return tuple(each.member.address for each in lease.roll(self._ledger.database) if each.member.address)

    def is_moving_to(self, device: int) -> bool:
        """Whether the move that has begun, or is done, is to that device."""
        freeze = self._ledger.latest_body(Freeze) if self.role in ("leaving", "moved") else None
        return bool(freeze and freeze.device == device != 0)

    def hand_over(self, ticket: MoveTicket) -> HandoverSlip:
        slip = move.hand_over(self._ledger, self._key, ticket)
        if self.role == "leaving":
            self.step_down()
        return slip

    def cancel_move(self) -> None:
        if (part := ledger_access.role_of(self._ledger)) != "leaving":
            raise MoveError("move.too_late" if part == "moved" else "move.not_begun")
        self._ledger.append([EntryDraft(Lease(self._node, self._ledger.database.site), "owner")])
        self.step_down()

    def standby_keys_for(self, device: int) -> StandbyKeys:
        """If the owner has lately approved that, and for the key as it is now."""
        self._writer.require("write")
        for order in self._work_items.ended():
            fresh = order.seq > self._ledger.latest_seq([Rotation]) and now() - order.entry.at < authority.ORDER_MS
            done = (order.body.action, order.state) == ("persona:standby", "done")
            if fresh and done and msgspec.json.decode(order.body.arguments)["device"] == device:
                return StandbyKeys(read_text(self._home.persona_key) or "", read_text(self._home.config) or "")
        raise UnapprovedError("request.unapproved")

    def _on_entry(self, entry: Entry) -> None:
        if entry.kind in UPHEAVALS:
            self._writer.pause("archive" if entry.kind == "archive" else "freeze", NodeChangingError("node.changing"))
            self.step_down()

    def _pause_reason(self) -> SamestreamError:
        if self.role != "moved" or not (to := self._ledger.latest_body(Handover)):
            return error_for(f"node.{self.role}")
        error = NodeError("node.moved", node=f"{to.node} ({to.address})" if to.address else to.node)
        error.elsewhere = (to.address,) if to.address else ()
        return error
