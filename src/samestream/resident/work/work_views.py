"""This module describes jobs, orders and grants as the owner is shown them."""

import msgspec

from samestream.core.api.work import GrantInfo, JobInfo, OrderInfo, UpdatesQuery, WorkUpdate
from samestream.core.entries import Bulletin, Entry, Grant, Job, Message, Order, Reply, Want
from samestream.core.timestamps import to_iso_time
from samestream.core.work.order_text import escape_invisible, format_want
from samestream.home.config import Config
from samestream.i18n import tell, tell_principal
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.ledger.tasks import last_outside_tasks
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.work.shown_receipts import ShownReceipts
from samestream.work import time_parser
from samestream.work.actions import undo
from samestream.work.grant_text import describe_want
from samestream.work.time_text import describe_schedule, format_time, time_in_words

MAX_UPDATES_PER_KIND = 50
BEYOND_ANY_SEQ = 2**62


def was_raised_in_owners_turn(order: Order) -> bool:
    """Return whether the order came from a turn that the owner began, rather than from a job, a hook or a result."""
    return order.origin.principal == "owner" and not order.origin.depth


def order_question(seq: int, order: Order, config: Config, slash: bool = False) -> str:
    """Return the text that asks the owner about an order. With `slash` it names chat commands, not the terminal's.

    The action comes last, so that nothing in it can pass for part of the question.
    """
    grant_offer = ""
    if order.lendable:
        grant_offer = " " + tell(
            "work.yes_lends" if order.yes_lends else "work.lend", grant=describe_want(order.lendable)
        )
    question = tell(
        "work.question",
        seq=seq,
        run="/" if slash else "samestream ",
        lend=grant_offer,
        asker=_asker_of(order),
        at=format_time(order.expires, time_parser.zone_of(config)),
    )
    return f"{question}\n\n{order.shown}"


def job_info(job: WorkItem[Job], config: Config) -> JobInfo:
    """Describe a job, with the grants that it still holds."""
    body = job.body
    mark = job.mark
    due = mark.due if mark.state == "active" else None
    zone = time_parser.zone_of(config)
    says_more = due != body.schedule.at
    return JobInfo(
        seq=job.seq,
        kind=body.sort,
        text=body.text,
        schedule=describe_schedule(body.schedule, zone),
        state=mark.state,
        next_at=to_iso_time(due) if due else None,
        to=body.to or None,
        scope=body.origin.contract.scope,
        grants=[format_want(want) for want in body.wants],
        grants_end_at=to_iso_time(mark.until) if body.wants else None,
        failures=mark.failures,
        next_run=time_in_words(due, zone) if due and says_more else None,
        timezone=config.timezone,
    )


def order_info(order: WorkItem[Order], config: Config, log: str = "", longest: int | None = None) -> OrderInfo:
    """Describe an order. Its output is its result, or `log` until it has one, cut to `longest` characters."""
    body = order.body
    asker = tell("asker.command") if order.entry.actor == "owner" else _asker_of(body)
    grant_seq = None
    if order.mark_entry and len(order.mark_entry.cites) > 1:
        grant_seq = order.mark_entry.cites[1]  # A mark cites the order, and then the grant that allowed it.
    output = order.receipt.text if order.receipt else log
    changed, more_changed = undo.changed_paths(order.receipt) if order.receipt else ([], 0)
    return OrderInfo(
        seq=order.seq,
        at=to_iso_time(order.entry.at),
        action=body.action,
        arguments=msgspec.json.decode(body.arguments),
        shown=body.shown,
        asker=asker,
        state=order.state,
        expires_at=to_iso_time(body.expires),
        lendable=format_want(body.lendable) if body.lendable else None,
        allowed_by=grant_seq,
        output=output[:longest],
        undoable=not undo.why_not_undoable(order, config),
        changed=[escape_invisible(path) for path in changed],
        more_changed=more_changed,
        timezone=config.timezone,
        lendable_words=describe_want(body.lendable) if body.lendable else None,
        yes_lends=body.yes_lends,
    )


def list_grants(work_items: WorkItems, config: Config, now: int) -> list[GrantInfo]:
    """List the grants that last beyond `now`, followed by those that came with a job."""
    grants = []

    def add_if_current(seq: int, want: Want, principal: str, until: int) -> None:
        if until > now:
            grants.append(GrantInfo(seq, want.action, want.where, principal, to_iso_time(until), config.timezone))

    for grant in work_items.open(Grant):
        add_if_current(grant.seq, grant.body.want, grant.body.principal, grant.body.until)
    for job in work_items.open(Job):
        if job.mark.state in ("active", "running"):
            for want in job.body.wants:
                add_if_current(job.seq, want, f"job:{job.seq}", job.mark.until)
    return grants


def unseen_updates(
    ledger: Ledger, work_items: WorkItems, config: Config, span: UpdatesQuery, shown_receipts: ShownReceipts
) -> list[WorkUpdate]:
    """Return the bulletins, questions and replies in the span that no turn or answer of the owner's has shown them."""
    is_before_end = entries.c.seq < (span.before or BEYOND_ANY_SEQ)
    since = span.seq
    if span.before:
        last_messages = last_outside_tasks(ledger, 1, ["message"], entries.c.actor == "owner", is_before_end)
        since = last_messages[0].seq if last_messages else 0

    candidates: list[Entry] = []
    for kind in ("bulletin", "order", "reply"):
        is_of_kind = entries.c.kind == kind
        candidates += ledger.where(is_of_kind, entries.c.seq > since, is_before_end, newest=MAX_UPDATES_PER_KIND)
    candidates = [entry for entry in candidates if not _repeats_receipt(entry, shown_receipts)]
    candidates.sort(key=lambda entry: entry.seq)
    updates = [_update_for(entry, ledger, work_items, config, slash=not span.before) for entry in candidates]
    return [update for update in updates if update and update.text]


def _asker_of(order: Order) -> str:
    origin = order.origin
    return tell("background.asker", seq=origin.task) if origin.task else tell_principal(origin.principal)


def _update_for(entry: Entry, ledger: Ledger, work_items: WorkItems, config: Config, slash: bool) -> WorkUpdate | None:
    """Return what the owner should be shown of an entry, which is nothing if their own turn has shown it."""
    body = entry.body
    match body:
        case Bulletin() if not _reports_retraction(entry, ledger):
            return WorkUpdate(body.text)
        case Order() if not was_raised_in_owners_turn(body) and _is_waiting(entry.seq, work_items):
            return WorkUpdate(order_question(entry.seq, body, config, slash), order=entry.seq, task=body.origin.task)
        case Reply() if _is_unattended_report(entry, ledger):
            return WorkUpdate(body.text, is_reply=True, files={file.seq: file.name for file in body.files if file.seq})
    return None


def _repeats_receipt(entry: Entry, shown_receipts: ShownReceipts) -> bool:
    is_residents_bulletin = entry.kind == "bulletin" and entry.actor == "resident"
    return is_residents_bulletin and any(seq in shown_receipts for seq in entry.cites)


def _reports_retraction(bulletin: Entry, ledger: Ledger) -> bool:
    """Return whether a bulletin records a retraction, of which the owner's turn has given notice."""
    return any(cause.kind == "retraction" for cause in ledger.get_many(bulletin.cites))


def _is_waiting(seq: int, work_items: WorkItems) -> bool:
    return any(order.seq == seq and order.state == "waiting" for order in work_items.open(Order))


def _is_unattended_report(reply: Entry, ledger: Ledger) -> bool:
    """Return whether a reply answers a job, a webhook or a result, and had something to report."""
    message = ledger.get(reply.cites[-1])
    if not message or not isinstance(message.body, Message) or not message.body.source:
        return False
    if message.body.source.origin.task:
        return False  # A background task's answer is reported by the turn that hears it.
    next_entry = ledger.get(reply.seq + 1)
    is_quiet = next_entry is not None and getattr(next_entry.body, "why", "") == "quiet"
    return not is_quiet
