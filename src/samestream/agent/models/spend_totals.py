"""What has been spent, in the owner's days and months."""

from collections import Counter, defaultdict
from datetime import date

from samestream.agent.settings import Settings
from samestream.core.api.models import SpendOverview, UsageRow
from samestream.core.models import spend
from samestream.core.recall import query_dates
from samestream.core.timestamps import to_datetime
from samestream.ledger.spend import rows_since, spent_since
from samestream.ledger.store import Ledger
from samestream.memory.recall import today
from samestream.models.model_error import ModelError

SUMMED_COLUMNS = ("requests", "input", "cached", "output", "cost", "held")


class SpendTotals:
    """This reports what requests have cost, and enforces the owner's caps."""

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._settings = settings

    def require_room(self, reserved: float) -> None:
        """Raise if one more request, which may cost that much, could pass a cap."""
        caps = self._settings.config.spend
        if caps == spend.SpendCaps():
            return
        day, month = self._spent_today_and_this_month()
        cap = spend.exceeded_cap(caps, day, month, reserved)
        if cap:
            raise ModelError("cap", cap)

    def overview(self) -> SpendOverview:
        day, month = self._spent_today_and_this_month()
        used = spend.SpendCaps(day.money, month.money, day.requests, month.requests)
        return SpendOverview(self._settings.config.spend, used, str(today(self._settings.zone)))

    def usage_since(self, first_day: date) -> list[UsageRow]:
        """Return a row for each day, model and purpose."""
        sums: dict[tuple[date, str, str], Counter[str]] = defaultdict(Counter)
        with self._ledger.database.reading() as connection:
            for row in rows_since(connection, self._start_of(first_day)):
                day = to_datetime(row.slot * spend.SLOT_MS, self._settings.zone).date()
                sums[day, row.model, row.purpose].update({name: getattr(row, name) for name in SUMMED_COLUMNS})
        return [
            UsageRow(
                day,
                model,
                purpose,
                requests=totals["requests"],
                input_tokens=totals["input"],
                cached_tokens=totals["cached"],
                output_tokens=totals["output"],
                cache_hit_rate=round(totals["cached"] / max(totals["input"], 1), 4),
                cost=totals["cost"] / spend.MILLIONTHS,
                held=totals["held"] / spend.MILLIONTHS,
            )
            for (day, model, purpose), totals in sorted(sums.items())
        ]

    def _spent_today_and_this_month(self) -> tuple[spend.Spent, spend.Spent]:
        this_day = today(self._settings.zone)
        with self._ledger.database.reading() as connection:
            day = spent_since(connection, self._start_of(this_day))
            month = spent_since(connection, self._start_of(this_day.replace(day=1)))
        return day, month

    def _start_of(self, day: date) -> int:
        return query_dates.to_span((day, day), self._settings.zone)[0]
