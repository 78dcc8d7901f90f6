"""This module turns entries into rows of the `entries` and `bodies` tables, and rows back into entries."""

from collections.abc import Container, Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Row, insert

from samestream.core import kinds
from samestream.core.entries import Entry, Header, kind_of
from samestream.core.ledger import chain
from samestream.errors import LedgerError
from samestream.ledger import prepared_statements
from samestream.ledger.projections import project
from samestream.ledger.schema import bodies, entries

_INSERT_HEADER = insert(entries)
_INSERT_BODY = insert(bodies)


class DecodedEntry(NamedTuple):
    """This is an entry as it was read, with the result of checking its body against its header's digest."""

    entry: Entry
    content: bytes | None  # This is the body as it is stored, or None if it is missing or was changed.
    is_sound: bool  # A changed body is unsound. A missing one is not, because it may have been erased.


def insert_entries(connection: Connection, linked: Sequence[tuple[Entry, bytes | None]]) -> None:
    """Insert entries that are already linked into the chain, with their encoded bodies and their projections."""
    new_entries = [entry for entry, _ in linked]
    insert_headers(connection, new_entries)
    body_rows = [{"seq": entry.seq, "salt": entry.salt, "content": content} for entry, content in linked if content]
    if body_rows:
        prepared_statements.run(connection, _INSERT_BODY, *body_rows)
    project(connection, new_entries)


def insert_headers(connection: Connection, headers: Sequence[Header]) -> None:
    """Insert a row for each header. The table's columns are the header's fields, with `cites` as JSON."""
    rows = []
    for header in headers:
        row = {name: getattr(header, name) for name in Header.__struct_fields__}
        row["cites"] = msgspec.json.encode(header.cites).decode()
        rows.append(row)
    prepared_statements.run(connection, _INSERT_HEADER, *rows)


def decode_row(row: Row[*tuple[Any, ...]], erased: Container[int] = ()) -> DecodedEntry:
    """Decode a row that has the columns of `entries` followed by the body's salt and content.

    The bodies of the `erased` seqs count as missing, as does one that has been emptied.
    """
    *header_values, salt, content = row
    if header_values[0] in erased or salt == content == b"":
        content = None
    fields = dict(zip(Header.__struct_fields__, header_values, strict=True))
    fields["cites"] = msgspec.json.decode(str(fields["cites"]))
    return decode_entry(msgspec.convert(fields, Header), salt, content)


def decode_entry(header: Header, salt: object, content: object) -> DecodedEntry:
    """Join a header with its body, if the body matches the header's digest.

    The salt and the content may be of any type, because a damaged database can hold anything.
    """
    if len(header.cites) < kinds.of(header).cites:
        raise msgspec.ValidationError(f"entry {header.seq} cites nothing")
    header_values = msgspec.structs.astuple(header)

    if not (isinstance(salt, bytes) and isinstance(content, bytes) and chain.digest_of(salt, content) == header.digest):
        bodiless = Entry(*header_values, b"", None)  # type: ignore[call-arg]
        return DecodedEntry(bodiless, content=None, is_sound=content is None)

    try:
        body = chain.decode_body(content)
    except msgspec.ValidationError as error:
        # The digest shows that the body is as it was written, so a newer program must have written it.
        raise LedgerError("ledger.newer") from error
    if kind_of(type(body)) != header.kind:
        raise msgspec.ValidationError(f"entry {header.seq} is of another kind")
    entry = Entry(*header_values, salt, body)  # type: ignore[call-arg]
    return DecodedEntry(entry, content, is_sound=True)
