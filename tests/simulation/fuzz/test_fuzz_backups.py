"""Fuzzes backups and the codes of a move. Any input gives a value or a SamestreamError, and soon."""

import base64
import io
import json
import tarfile
from gzip import compress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestream import SamestreamError
from samestream.core.custody import copy_roles
from samestream.core.custody.move_codes import HandoverSlip, MoveTicket, format_move_code, parse_move_code
from samestream.core.entries import EntryDraft, Persona, View
from samestream.core.ledger import chain
from samestream.custody import age_encryption, backup_format, restore
from samestream.custody.backup_contents import KEY_NAME
from support.fuzzing import NOW, ODD, bounded, damaged, mutated, tried


def as_code(data):
    return base64.b32encode(data + chain.digest_of(b"", data)[:5]).decode()


def tar_of(*members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, data, headers in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            info.pax_headers = headers
            tar.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def check(plain):
    restore.check_backup(io.BytesIO(b"".join(age_encryption.encrypt([plain], "word", 1))), "word", lambda _: None)


@tried(40)
@given(st.data())
def test_the_codes_of_a_move(data):
    ticket = MoveTicket("0" * 16, "attic", "attic:7733", "f" * 16)
    mistyped = damaged(format_move_code(ticket).encode(), data.draw).decode(errors="surrogateescape")
    assert parse_move_code(mistyped, MoveTicket) in (None, ticket)
    forged = damaged(json.dumps(mutated(msgspec.to_builtins(ticket), data.draw)).encode(), data.draw)
    for kind in (MoveTicket, HandoverSlip):
        parse_move_code(as_code(forged), kind)


@tried(40)
@given(st.sampled_from([0, age_encryption.CHUNK_BYTES, age_encryption.CHUNK_BYTES + 1]), st.data())
def test_an_age_file_opens_whole_or_not_at_all(size, data):
    plain = b"x" * size
    whole = b"".join(age_encryption.encrypt([plain], "word", 1))
    cut = data.draw(st.sampled_from([200, len(whole)]))
    changed = damaged(whole[:cut], data.draw) + whole[cut:]
    with bounded():
        if not age_encryption.looks_like_backup(io.BytesIO(changed)):  # whose key takes long to work out
            assert b"".join(age_encryption.decrypt(io.BytesIO(changed), "word")).rstrip(b"\0") == plain
            assert changed == whole


@tried(40)
@given(st.data())
def test_a_bundle_from_someone_with_the_passphrase(data):
    entry, content = chain.link(chain.BEFORE_FIRST, EntryDraft(Persona("0" * 64)), View(0, "shared"), NOW, bytes(16), 1)
    manifest = msgspec.to_builtins(backup_format.Manifest(1, "id", copy_roles.state_version_of(entry), "attic", NOW))
    page = json.loads(b"".join(backup_format.page_member([(entry, content)]).blocks))
    values = {
        backup_format.OPENING_NAME: manifest,
        "ledger/1.jsonl": page,
        KEY_NAME: "00",
        backup_format.MANIFEST_NAME: manifest,
    }
    name = data.draw(st.sampled_from(list(values)))
    headers = {}
    level = data.draw(st.sampled_from(["json", "header", "tar", "gzip"]))
    if level == "json":
        values[name] = mutated(values[name], data.draw)
    elif level == "header":
        field = data.draw(st.sampled_from(["path", "mtime", "size", "GNU.sparse.map", "GNU.sparse.realsize"]))
        headers[name] = {field: data.draw(st.sampled_from(ODD)).replace("\ud800", "\udc80")}
    tar = tar_of(*((n, json.dumps(v, separators=",:").encode(), headers.get(n, {})) for n, v in values.items()))
    plain = compress(damaged(tar, data.draw) if level == "tar" else tar)
    with bounded():
        check(damaged(plain, data.draw) if level == "gzip" else plain)
        pytest.fail("it is not signed")


def test_a_code_or_a_bundle_that_is_too_deep_or_too_large():
    """Chance seldom comes upon these."""
    deep = b'{"a":' + b"[" * 2000
    assert parse_move_code(as_code(deep), MoveTicket) is None
    for data, headers in ((deep, {}), (b"{}", {"mtime": "1e999"})):
        with pytest.raises(SamestreamError):
            check(compress(tar_of((backup_format.OPENING_NAME, data, headers))))
