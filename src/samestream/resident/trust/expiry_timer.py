"""This module begins to close the visits whose time or budget has run out."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.core.entries import MAIN, CloseReason, Closing, EntryDraft, Revocation
from samestream.core.trust import visits
from samestream.core.trust.audiences import is_room
from samestream.errors import SamestreamError
from samestream.home.clock import now
from samestream.ledger.store import Ledger

# Timers stop while a laptop is shut but the wall clock goes on, so the clock is looked at this often.
CHECK_SECONDS = 5.0
MIN_WAIT_MS = 50


class ExpiryTimer:
    """This keeps a timer while any visit is running. `on_closing` is called when a visit has begun to close."""

    def __init__(self, writer: LedgerWriter, ledger: Ledger, on_closing: Callable[[], None]) -> None:
        self._writer = writer
        self._ledger = ledger
        self._on_closing = on_closing
        self._timer: asyncio.TimerHandle | None = None

    def check(self) -> None:
        """Begin to close what is due, and plan the next check."""
        if self._writer.pause_reason:
            return
        at = now()
        running = [live_visit for live_visit in self._writer.live_visits.values() if live_visit.state.is_running]
        if running and not self._timer:
            first_end = min(live_visit.state.ends_at for live_visit in running)
            wait_ms = max(first_end - at, MIN_WAIT_MS)
            self._check_in(min(CHECK_SECONDS, wait_ms / 1000))
        for live_visit in running:
            reason = self._reason_to_close(live_visit, at)
            if reason:
                self._writer.append(MAIN, [EntryDraft(Closing(reason), view=live_visit.view)])
                self._on_closing()

    def check_soon(self) -> None:
        """Check as soon as the caller has given way, so that a new visit gets its message first."""
        self.stop()
        self._check_in(0)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _reason_to_close(self, live_visit: LiveVisit, at: int) -> CloseReason | None:
        view = live_visit.view
        # A recovery can record a revocation without closing the visits that were open.
        if not is_room(view.audience) and self._ledger.latest_seq([Revocation]) > view.visit:
            return "revoked"
        return visits.reason_to_close(live_visit.state, at)

    def _check_in(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(seconds, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        with suppress(SamestreamError):  # Nothing can be written, as on a full disk. The next check tries again.
            self.check()
