"""Entries as rows of the tables, and back."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, Row, insert

from samestream.core import kinds
from samestream.core.entries import (
    Entry,
    Header,
    kind_of,
)
from samestream.core.ledger import chain
from samestream.errors import LedgerError
from samestream.ledger import prepared_statements
from samestream.ledger.projections import project
from samestream.ledger.schema import bodies, entries

_add_header, _add_body = insert(entries), insert(bodies)


def store(connection: Connection, linked: Sequence[tuple[Entry, bytes | None]]) -> None:
    add_headers(connection, [entry for entry, _ in linked])
    if rows := [{"seq": entry.seq, "salt": entry.salt, "content": content} for entry, content in linked if content]:
        prepared_statements.run(connection, _add_body, *rows)
    project(connection, [entry for entry, _ in linked])


def add_headers(connection: Connection, added: Sequence[Header]) -> None:
    headers = [
        {name: getattr(entry, name) for name in Header.__struct_fields__}
        | {"cites": msgspec.json.encode(entry.cites).decode()}
        for entry in added
    ]
    prepared_statements.run(connection, _add_header, *headers)


def from_row(row: Row[*tuple[Any, ...]]) -> tuple[Entry, bytes | None, bool]:
    *fields, salt, content = row
    named = dict(zip(Header.__struct_fields__, fields, strict=True))
    header = msgspec.convert(named | {"cites": msgspec.json.decode(str(named["cites"]))}, Header)
    return entry_of(header, salt, content)


def entry_of(header: Header, salt: object, content: object) -> tuple[Entry, bytes | None, bool]:
    if len(header.cites) < kinds.of(header).cites:
        raise msgspec.ValidationError(f"entry {header.seq} cites nothing")
    if not (isinstance(salt, bytes) and isinstance(content, bytes) and chain.digest_of(salt, content) == header.digest):
        return Entry(*msgspec.structs.astuple(header), b"", None), None, content is None  # type: ignore[call-arg]
    try:
        body = chain.decode(content)
    except msgspec.ValidationError as error:  # it is as it was written, so a newer program wrote it
        raise LedgerError("ledger.newer") from error
    if kind_of(type(body)) != header.kind:
        raise msgspec.ValidationError(f"entry {header.seq} is of another kind")
    return Entry(*msgspec.structs.astuple(header), salt, body), content, True  # type: ignore[call-arg]
