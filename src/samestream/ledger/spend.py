"""Requests, tokens and money, summed by time, model and purpose."""

import math
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from samestream.core.entries import Entry, ModelRequest, Tokens, Usage
from samestream.core.models.spend import MILLIONTHS, SLOT, Spent, is_accounted
from samestream.ledger import prepared_statements
from samestream.ledger.schema import spend

_s, _ = spend.c, bindparam
_open = (
    update(spend)
    .where(_s.slot == _("when"), _s.model == _("who"), _s.purpose == _("why"))
    .values(requests=_s.requests + 1, held=_s.held + _("most"), seq=_("request"), reserved=_("most"))
)
_close = (
    update(spend)
    .where(_s.seq == _("request"))
    .values({name: _s[name] + _(f"more_{name}") for name in ("input", "cached", "output", "cost")})
    .values(held=_s.held - _s.reserved * _("known"))
)
_since = select(func.sum(_s.requests), func.sum(_s.cost + _s.held)).where(_s.slot >= _("slot"))


def add(connection: Connection, entry: Entry) -> None:
    """Requests are made one at a time, so a usage is always that of its row's last request."""
    match body := entry.body:
        case ModelRequest():
            slot, most = entry.at // SLOT, math.ceil(body.reserved * MILLIONTHS)
            given = {"when": slot, "who": body.model, "why": body.purpose, "most": most, "request": entry.seq}
            if not prepared_statements.run(connection, _open, given).rowcount:
                row = (slot, body.model, body.purpose, 1, 0, 0, 0, 0, most, entry.seq, most)
                connection.execute(insert(spend).values(row))
        case Usage():
            used, known = body.tokens or Tokens(), is_accounted(body)
            more = {"input": used.input, "cached": used.cached, "output": used.output}
            more["cost"] = round((body.cost or 0) * MILLIONTHS) if known else 0
            sums = {f"more_{name}": min(max(value, 0), 2**40) for name, value in more.items()}
            prepared_statements.run(connection, _close, sums | {"request": entry.cites[0], "known": int(known)})


def since(connection: Connection, at: int) -> Spent:
    requests, money = connection.execute(_since, {"slot": at // SLOT}).one()
    return Spent(int(requests or 0), int(money or 0) / MILLIONTHS)


def rows(connection: Connection, at: int) -> Sequence[Row[Any]]:
    return connection.execute(select(spend).where(_s.slot >= at // SLOT).order_by(_s.slot)).all()
