"""Jobs, orders and grants as the owner is shown them."""

import msgspec

from samestream.core.api.work import GrantInfo, JobInfo, OrderInfo, UpdatesQuery
from samestream.core.entries import Bulletin, Entry, Grant, Job, Message, Order, Reply
from samestream.core.times import moment
from samestream.core.work import authority
from samestream.home.config import Config
from samestream.i18n import tell, tell_principal
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItem, WorkItems
from samestream.work import times
from samestream.work.actions import undo

MOST_UPDATES = 50  # in one answer


def was_raised_in_owners_turn(order: Order) -> bool:
    """Whether it was raised in a turn that the owner had just begun."""
    return order.origin.principal == "owner" and not order.origin.depth


def order_question(seq: int, order: Order, config: Config, slash: bool = False) -> str:
    """The action comes last, so that nothing in it can pass for the rest."""
    lend = " " + tell("work.lend", grant=authority.named(order.lendable)) if order.lendable else ""
    facts = {"asker": tell_principal(order.origin.principal), "at": times.local(order.expires, times.zone_of(config))}
    return f"{tell('work.question', seq=seq, run='/' if slash else 'samestream ', lend=lend, **facts)}\n\n{order.shown}"


def job_info(job: WorkItem[Job], config: Config) -> JobInfo:
    body, mark = job.body, job.mark
    when, due = times.in_words(body.schedule, times.zone_of(config)), mark.due if mark.state == "active" else None
    wants = body.wants if mark.until else ()  # else they were revoked
    grants = list(map(authority.named, wants)), moment(mark.until) if wants else None
    where = body.to or None, body.origin.contract.scope
    return JobInfo(
        job.seq,
        body.sort,
        body.text,
        when,
        mark.state,
        moment(due) if due else None,
        *where,
        *grants,
        mark.failures,
    )


def order_info(order: WorkItem[Order], config: Config, log: str = "", longest: int | None = None) -> OrderInfo:
    body, given = order.body, msgspec.json.decode(order.body.arguments)
    who = tell("asker.command") if order.entry.actor == "owner" else tell_principal(body.origin.principal)
    terms = moment(body.expires), authority.named(body.lendable) if body.lendable else None
    allowing = next(iter(order.marked.cites[1:]), None) if order.marked else None
    output, undoable = (order.receipt.text if order.receipt else log)[:longest], not undo.objection(order, config)
    return OrderInfo(
        order.seq,
        moment(order.entry.at),
        body.action,
        given,
        body.shown,
        who,
        order.state,
        *terms,
        allowing,
        output,
        undoable,
    )


def list_grants(work_items: WorkItems, now: int) -> list[GrantInfo]:
    found = [(each.seq, each.body.want, each.body.principal, each.body.until) for each in work_items.open(Grant)]
    for job in [job for job in work_items.open(Job) if job.mark.state in ("active", "running")]:
        found += [(job.seq, want, f"job:{job.seq}", job.mark.until) for want in job.body.wants]
    return [
        GrantInfo(seq, want.action, want.where, who, moment(until)) for seq, want, who, until in found if until > now
    ]


def unseen_updates(ledger: Ledger, work_items: WorkItems, config: Config, span: UpdatesQuery) -> list[str]:
    """What has come since an entry that no turn of the owner's has shown them."""

    def text(entry: Entry) -> str:
        match body := entry.body:
            case Bulletin():
                return body.text
            case Order() if not was_raised_in_owners_turn(body) and any(
                x.seq == entry.seq and x.state == "waiting" for x in work_items.open(Order)
            ):
                return order_question(entry.seq, body, config, slash=not span.before)
            case Reply() if (
                (asked := ledger.get(entry.cites[-1])) and isinstance(asked.body, Message) and asked.body.source
            ):
                is_quiet = (after := ledger.get(entry.seq + 1)) and getattr(after.body, "why", "") == "quiet"
                return "" if is_quiet else body.text
        return ""

    since, until = span.seq, entries.c.seq < (span.before or 2**62)
    if span.before:
        spoken = ledger.where(entries.c.kind == "message", entries.c.actor == "owner", until, newest=1)
        since = spoken[0].seq if spoken else 0
    found = [
        e
        for kind in ("bulletin", "order", "reply")
        for e in ledger.where(entries.c.kind == kind, entries.c.seq > since, until, newest=MOST_UPDATES)
    ]
    return list(filter(None, map(text, sorted(found, key=lambda entry: entry.seq))))
