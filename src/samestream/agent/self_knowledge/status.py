"""This module tells a model how the resident stands: its models, its spend, its chat apps and its work."""

from collections.abc import Sequence
from importlib.metadata import version

from samestream.core.api.models import SpendOverview
from samestream.core.api.status import ChannelStatus
from samestream.core.entries import Contract, Grant, Order, Target
from samestream.core.trust import audiences
from samestream.core.work.order_rules import why_it_asked
from samestream.core.work.order_text import format_want
from samestream.home.config import Config
from samestream.ledger.work import WorkItem
from samestream.work import catalogue, time_parser
from samestream.work.action import ActionContext
from samestream.work.actions import jobs
from samestream.work.time_text import format_time, time_in_words

MAX_LINE_CHARS = 300
MAX_ENDED_ORDERS = 10

_REASONS = {
    "high_risk": "Such an action always asks, and no grant can cover it.",
    "narrow_turn": "Its turn had drawn on private or local-only memory, which no grant reaches.",
    "unattended": "It came from a job, a webhook or a task, which may do only what is granted to it by name.",
    "exposed": "Its turn held text from someone else, such as a page, a file or a guest.",
    "no_grant": "It is not among what runs unasked, and no grant covered it.",
    "unknown": "The reason was not recorded.",
}


def describe_visit(target: Target, contract: Contract, action_context: ActionContext) -> list[str]:
    """Return the lines that any visit of the owner's may read, as they tell nothing of its past."""
    place = "on the owner's hardware" if target.local else "in the cloud"
    return [
        f"Samestream {version('samestream')}",
        f"Now: {time_in_words(action_context.now, time_parser.zone_of(action_context.config))}",
        f"Answering model: {target.model}, {place}, with a window of {target.window:,} tokens",
        f"This visit's contract: {contract.scope}",
    ]


def describe_spend(overview: SpendOverview, config: Config) -> list[str]:
    """Return the configured models with their prices, and what has been spent beside each cap."""
    lines = []
    for name, model in config.active_models.items():
        price = "no price is set, so its cost is not counted"
        if model.price:
            price = f"{model.price.input:g} in and {model.price.output:g} out for a million tokens"
        lines.append(f"Model {name}: {model.model or model.kind}; {price}")
    labels = {
        "daily": "Cost today",
        "monthly": "Cost this month",
        "daily_requests": "Requests today",
        "monthly_requests": "Requests this month",
    }
    for key, label in labels.items():
        cap = getattr(overview.caps, key)
        lines.append(f"{label}: {round(getattr(overview.used, key), 4)} ({'no cap' if cap is None else f'cap {cap}'})")
    return [*lines, "Costs are in the unit of those prices, and are not the provider's bill."]


def describe_channels(channels: Sequence[ChannelStatus]) -> list[str]:
    lines = [
        f"Chat app {channel.name}: {'paired' if channel.paired else 'not paired'}; {channel.problem or 'connected'}"
        for channel in channels
    ]
    return lines or ["No chat app is set up."]


def describe_jobs_and_grants(action_context: ActionContext) -> tuple[list[str], list[int]]:
    """Return a line for each job and grant that the visit may know of, and the entries that those lines repeat."""
    config = action_context.config
    known_jobs = jobs.visible_jobs(action_context)
    open_grants = action_context.work_items.open(Grant)
    grants = [grant for grant in open_grants if audiences.hears(action_context.audience, grant.entry.audience)]

    lines = [f"Grants: {len(grants)}"]
    for grant in grants:
        end = format_time(grant.body.until, time_parser.zone_of(config))
        lines.append(f"Grant #{grant.seq}, for {grant.body.principal} until {end}: {format_want(grant.body.want)}")
    lines.append(f"Jobs: {len(known_jobs)}")
    lines += [jobs.describe_job(job.seq, job.body, job.mark, config) for job in known_jobs]
    return [line[:MAX_LINE_CHARS] for line in lines], [item.wording.seq for item in (*grants, *known_jobs)]


def visible_orders(action_context: ActionContext, seq: int = 0) -> list[WorkItem[Order]]:
    """Return the order with that seq, or else the open and the latest ones, if the visit may know of them."""
    work_items = action_context.work_items
    if seq:
        named = work_items.get(Order, seq)
        orders = [named] if named else []
    else:
        orders = [*reversed(work_items.open(Order)), *work_items.ended()[:MAX_ENDED_ORDERS]]
    return [
        order
        for order in orders
        if jobs.may_know_of(action_context.origin, order.body.origin)
        and audiences.hears(action_context.audience, order.entry.audience)
    ]


def describe_order(order: WorkItem[Order], was_asked: bool, config: Config) -> str:
    """Say what an order was for, what became of it, and why the owner was or was not asked."""
    body = order.body
    grant_seqs = order.mark_entry.cites[1:] if order.mark_entry else ()
    if order.entry.actor == "owner":
        why = "It was the owner's own command."
    elif was_asked:
        why = f"It asked. {_REASONS[why_it_asked(body, order.entry.audience)]}"
        if body.lendable:
            why += f" Approving it for a time grants: {format_want(body.lendable)}"
    elif grant_seqs:
        why = f"It did not ask, as #{grant_seqs[0]} granted it."
    else:
        why = "It did not need to ask."
    one_line = " ".join(catalogue.describe_to_model(config, body)[:MAX_LINE_CHARS].split())
    return f"Order #{order.seq}, for {body.origin.principal}, {order.state}: {one_line}\n  {why}"
