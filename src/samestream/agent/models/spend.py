"""What has been spent, in the owner's days and months."""

from collections import Counter, defaultdict
from datetime import date

from samestream.agent.visit_context import VisitContext
from samestream.core.api.models import SpendOverview, UsageRow
from samestream.core.models import spend
from samestream.core.recall import periods
from samestream.core.times import dated
from samestream.ledger import spend as ledger_spend
from samestream.memory.recall import today
from samestream.models.wire import ModelError

SUMS = ("requests", "input", "cached", "output", "cost", "held")


def demand_room(context: VisitContext, reserved: float) -> None:
    caps = context.config.spend
    if caps != spend.SpendCaps() and (cap := spend.objection(caps, *_spent(context), reserved)):
        raise ModelError("cap", cap)


def against_caps(context: VisitContext) -> SpendOverview:
    day, month = _spent(context)
    used = spend.SpendCaps(day.money, month.money, day.requests, month.requests)
    return SpendOverview(context.config.spend, used, str(today(context.config.zone)))


def _spent(context: VisitContext) -> tuple[spend.Spent, spend.Spent]:
    now = today(context.config.zone)
    with context.ledger.database.reading() as connection:
        day, month = (ledger_spend.since(connection, _start(context, first)) for first in (now, now.replace(day=1)))
    return day, month


def used(context: VisitContext, since: date) -> list[UsageRow]:
    sums: dict[tuple[date, str, str], Counter[str]] = defaultdict(Counter)
    with context.ledger.database.reading() as connection:
        for row in ledger_spend.rows(connection, _start(context, since)):
            day = dated(row.slot * spend.SLOT, context.config.zone).date()
            sums[day, row.model, row.purpose].update({name: getattr(row, name) for name in SUMS})
    return [
        UsageRow(
            *key,
            requests=each["requests"],
            input_tokens=each["input"],
            cached_tokens=each["cached"],
            output_tokens=each["output"],
            cache_hit_rate=round(each["cached"] / max(each["input"], 1), 4),
            cost=each["cost"] / spend.MILLIONTHS,
            held=each["held"] / spend.MILLIONTHS,
        )
        for key, each in sorted(sums.items())
    ]


def _start(context: VisitContext, day: date) -> int:
    return periods.span((day, day), context.config.zone)[0]
