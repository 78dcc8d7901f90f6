"""This module makes and ends grants, and finds those that cover an action."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.core.entries import (
    MAIN,
    Audience,
    EntryDraft,
    Grant,
    Job,
    Mark,
    Origin,
    Want,
)
from samestream.core.work import grant_rules
from samestream.core.work.grant_rules import MAX_GRANTS
from samestream.errors import RequestError
from samestream.home.clock import now
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.resident.work.revocation import is_revoked
from samestream.work.grant_syntax import WAKE, normalise_grant
from samestream.work.time_text import format_span


class GrantKeeper:
    """This keeps the grants that the owner gives. Those of a job are part of the job."""

    def __init__(self, writer: LedgerWriter, ledger: Ledger, settings: Settings, work_items: WorkItems) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._work_items = work_items

    def add(self, want: Want, principal: str, seconds: int) -> int:
        """Grant something to the owner's turns, to a webhook or to a job. Return the grant's seq."""
        config = self._settings.config
        conditions = {name: self._settings.redact(value) for name, value in want.where.items()}
        want = normalise_grant(config, Want(want.action, conditions))
        if want.action == WAKE:
            raise RequestError("request.wake_grant")

        principals = ["owner"]
        principals += [f"hook:{name}" for name in config.webhooks]
        principals += [f"job:{job.seq}" for job in self._work_items.open(Job)]
        if principal not in principals:
            raise RequestError("request.arguments", why=" | ".join(principals))
        grant = self.draft(want, principal, seconds, lane=0)
        return self._writer.append(MAIN, [grant])[0].seq

    def revoke(self, grant: int) -> None:
        self._writer.append(MAIN, [EntryDraft(Mark("ended"), "owner", (grant,))])

    def covering(self, effect: grant_rules.ActionEffect, origin: Origin, audience: Audience) -> tuple[int, ...]:
        return grant_rules.granted_by(effect, audience, self._work_items.granted_wants(origin.principal, now()))

    def end_lapsed(self) -> None:
        """End the grants that have expired or lost their trust."""
        for grant in self._work_items.open(Grant):
            if grant.body.until <= now() or is_revoked(self._ledger, grant, grant.body.lane):
                self._writer.append(MAIN, [EntryDraft(Mark("ended"), cites=(grant.seq,))])

    def draft(self, want: Want, principal: str, seconds: int, lane: int) -> EntryDraft:
        if seconds > grant_rules.MAX_GRANT_SECONDS:
            raise RequestError("request.long_grant", span=format_span(grant_rules.MAX_GRANT_SECONDS))
        if len(self._work_items.open(Grant)) >= MAX_GRANTS:
            raise RequestError("request.many_grants", limit=MAX_GRANTS)
        return EntryDraft(Grant(want, principal, until=now() + seconds * 1000, lane=lane), "owner")
