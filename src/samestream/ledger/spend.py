"""This module keeps and reads the `spend` table, which sums requests, tokens and money by time, model and purpose.

A request sets aside the most that it can cost. Its usage replaces that amount with the real cost, if that is known.
"""

import math
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from samestream.core.entries import Entry, ModelRequest, Tokens, Usage
from samestream.core.models.spend import MILLIONTHS, SLOT_MS, Spent, is_cost_known
from samestream.ledger import prepared_statements
from samestream.ledger.schema import spend

MAX_REPORTED_AMOUNT = 2**40  # A provider may report any number, and the sums must not overflow.

_ADD_REQUEST = (
    update(spend)
    .where(
        spend.c.slot == bindparam("request_slot"),
        spend.c.model == bindparam("request_model"),
        spend.c.purpose == bindparam("request_purpose"),
    )
    .values(
        requests=spend.c.requests + 1,
        held=spend.c.held + bindparam("reservation"),
        seq=bindparam("request"),
        reserved=bindparam("reservation"),
    )
)
_ADD_USAGE = (
    update(spend)
    .where(spend.c.seq == bindparam("request"))
    .values(
        input=spend.c.input + bindparam("added_input"),
        cached=spend.c.cached + bindparam("added_cached"),
        output=spend.c.output + bindparam("added_output"),
        cost=spend.c.cost + bindparam("added_cost"),
    )
)
_ADD_USAGE_AND_RELEASE_RESERVATION = _ADD_USAGE.values(held=spend.c.held - spend.c.reserved)
_SUM_SINCE = select(func.sum(spend.c.requests), func.sum(spend.c.cost + spend.c.held)).where(
    spend.c.slot >= bindparam("slot")
)


def add(connection: Connection, entry: Entry) -> None:
    """Add a model request, or the usage that follows it, to the sums."""
    if isinstance(entry.body, ModelRequest):
        _add_request(connection, entry, entry.body)
    elif isinstance(entry.body, Usage):
        _add_usage(connection, entry.cites[0], entry.body)


def spent_since(connection: Connection, at: int) -> Spent:
    """Return the requests and the money from the slot of this time on. Money that is set aside counts as spent."""
    requests, millionths = connection.execute(_SUM_SINCE, {"slot": at // SLOT_MS}).one()
    return Spent(int(requests or 0), int(millionths or 0) / MILLIONTHS)


def rows_since(connection: Connection, at: int) -> Sequence[Row[Any]]:
    """Return the table's rows from the slot of this time on, oldest first."""
    query = select(spend).where(spend.c.slot >= at // SLOT_MS).order_by(spend.c.slot)
    return connection.execute(query).all()


def _add_request(connection: Connection, entry: Entry, request: ModelRequest) -> None:
    """Count the request and set money aside for it, in a new row if it is the first of its kind in its slot."""
    slot = entry.at // SLOT_MS
    reservation = math.ceil(request.reserved * MILLIONTHS)
    parameters = {
        "request_slot": slot,
        "request_model": request.model,
        "request_purpose": request.purpose,
        "reservation": reservation,
        "request": entry.seq,
    }
    if prepared_statements.run(connection, _ADD_REQUEST, parameters).rowcount:
        return
    new_row = insert(spend).values(
        slot=slot,
        model=request.model,
        purpose=request.purpose,
        requests=1,
        input=0,
        cached=0,
        output=0,
        cost=0,
        held=reservation,
        seq=entry.seq,
        reserved=reservation,
    )
    connection.execute(new_row)


def _add_usage(connection: Connection, request_seq: int, usage: Usage) -> None:
    """Add what a request used. Unless it was overtaken, it is the last request of its row."""
    tokens = usage.tokens or Tokens()
    if is_cost_known(usage):
        cost = round((usage.cost or 0) * MILLIONTHS)
        statement = _ADD_USAGE_AND_RELEASE_RESERVATION
    else:
        # The money that was set aside stays held, in place of the unknown cost.
        cost = 0
        statement = _ADD_USAGE
    parameters = {
        "added_input": _clamp(tokens.input),
        "added_cached": _clamp(tokens.cached),
        "added_output": _clamp(tokens.output),
        "added_cost": _clamp(cost),
        "request": request_seq,
    }
    booking = usage.overtaken
    if not booking:
        prepared_statements.run(connection, statement, parameters)
        return
    its_row = (
        spend.c.slot == booking.at // SLOT_MS,
        spend.c.model == booking.model,
        spend.c.purpose == booking.purpose,
    )
    released = math.ceil(booking.reserved * MILLIONTHS) if is_cost_known(usage) else 0
    sums = {name: spend.c[name] + parameters[f"added_{name}"] for name in ("input", "cached", "output", "cost")}
    connection.execute(update(spend).where(*its_row).values(held=spend.c.held - released, **sums))


def _clamp(amount: int) -> int:
    return min(max(amount, 0), MAX_REPORTED_AMOUNT)
