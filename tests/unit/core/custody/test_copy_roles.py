"""Which copy of a ledger is the persona, and the codes that pass between copies."""

import base64
import hashlib

import pytest

from samestream.core.custody import copy_roles
from samestream.core.custody.move_codes import HandoverSlip, MoveTicket, format_move_code, parse_move_code
from samestream.core.entries import Archive, Freeze, Handover, Lease, Recovery
from samestream.core.identity.handshake import StateVersion
from samestream.core.ledger import chain
from support.entry_builders import NOON, entry, erased

SITE = "0123456789abcdef"
TICKET = MoveTicket(SITE, "desk", "desk.example:7733", "a" * 16)
SLIP = HandoverSlip(NOON, b"\x00\xffsalt", Handover(SITE, "书房", "", "5160"))
CODE = format_move_code(TICKET)


def code_of(data):
    check = hashlib.sha256(data).digest()[:5]
    return base64.b32encode(data + check).decode().rstrip("=").lower()


@pytest.mark.parametrize(
    ("last", "named_copy", "other_copy"),
    [
        pytest.param(None, "primary", "primary", id="a new ledger"),
        pytest.param(entry(5, Lease("desk", "here")), "primary", "restored", id="a lease"),
        pytest.param(entry(5, Recovery(0, (), "here", "")), "primary", "restored", id="a recovery"),
        pytest.param(entry(5, Freeze("here")), "leaving", "arriving", id="a freeze"),
        pytest.param(entry(5, Handover("here", "desk", "", "")), "primary", "moved", id="a hand-over"),
        pytest.param(entry(5, Archive()), "archived", "archived", id="an archive"),
        pytest.param(erased(entry(5, Lease("desk", "here"))), "restored", "restored", id="a lost body"),
    ],
)
def test_a_copys_role_follows_from_whether_the_last_entry_of_custody_names_it(last, named_copy, other_copy):
    assert copy_roles.role_of_site(last, "here") == named_copy
    assert copy_roles.role_of_site(last, "elsewhere") == other_copy


@pytest.mark.parametrize(
    ("role", "state"),
    [
        ("primary", "ONLINE_IDLE"),
        ("leaving", "MIGRATING"),
        ("arriving", "MIGRATING"),
        ("moved", "DORMANT_ARCHIVED"),
        ("archived", "DORMANT_ARCHIVED"),
        ("restored", "RECOVERY_ONLY"),
        ("copied", "RECOVERY_ONLY"),
    ],
)
def test_only_the_primary_copy_is_online(role, state):
    assert copy_roles.PRESENCE_BY_ROLE[role] == state


def test_the_state_version_names_the_head_and_its_hash():
    head = entry(40, Archive(), generation=2, epoch=3)
    assert copy_roles.state_version_of(head) == StateVersion(2, 3, 40, chain.hash_of(head).hex())


def test_a_code_is_json_and_five_bytes_of_its_hash_in_lower_case_base32():
    data = b'{"site":"0123456789abcdef","node":"desk","address":"desk.example:7733","head":"aaaaaaaaaaaaaaaa"}'
    assert format_move_code(TICKET) == code_of(data)


@pytest.mark.parametrize(
    ("code", "value"),
    [
        pytest.param(CODE, TICKET, id="a ticket"),
        pytest.param(format_move_code(SLIP), SLIP, id="a slip"),
        pytest.param(f" {CODE[:30].upper()}\n{CODE[30:]}\n", TICKET, id="in capitals and over two lines"),
    ],
)
def test_a_code_that_is_carried_by_hand_gives_back_its_value(code, value):
    assert parse_move_code(code, type(value)) == value


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("", id="nothing"),
        pytest.param("not a code!", id="not base32"),
        pytest.param("不是代码", id="not ASCII"),
        pytest.param(CODE[:-8], id="cut short"),
        pytest.param(
            format_move_code(MoveTicket(SITE, "disk", TICKET.address, TICKET.head))[:-16] + CODE[-16:], id="a typo"
        ),
        pytest.param(format_move_code(SLIP), id="the other kind"),
        pytest.param(code_of(b"not JSON"), id="not JSON"),
        pytest.param(format_move_code(MoveTicket("here", "desk", "", "a" * 16)), id="a bad site"),
        pytest.param(format_move_code(MoveTicket(SITE, "my desk", "", "a" * 16)), id="a space in the name"),
        pytest.param(format_move_code(MoveTicket(SITE, "desk", "", "a" * 15)), id="too little of the hash"),
    ],
)
def test_a_damaged_or_wrong_code_gives_no_ticket(code):
    assert parse_move_code(code, MoveTicket) is None


LEASE = entry(5, Lease("desk", "here"))
ARCHIVE = entry(9, Archive(), generation=2)
WHOLE = Recovery(0, (), "here", "")


@pytest.mark.parametrize(
    ("lease", "archive", "recovery", "generation", "waking"),
    [
        pytest.param(LEASE, ARCHIVE, WHOLE, 2, True, id="whole and in place"),
        pytest.param(LEASE, ARCHIVE, Recovery(0, (), "elsewhere", ""), 2, False, id="another copy"),
        pytest.param(LEASE, ARCHIVE, Recovery(1, (), "here", ""), 2, False, id="an entry is lost"),
        pytest.param(LEASE, ARCHIVE, Recovery(0, ((7, "aa"),), "here", ""), 2, False, id="the chain is broken"),
        pytest.param(LEASE, ARCHIVE, WHOLE, 3, False, id="an archive of an earlier generation"),
        pytest.param(LEASE, None, WHOLE, 2, False, id="never archived"),
        pytest.param(None, ARCHIVE, WHOLE, 2, False, id="no lease"),
        pytest.param(erased(LEASE), ARCHIVE, WHOLE, 2, False, id="a lease without a body"),
    ],
)
def test_a_recovery_loses_nothing_only_if_it_wakes_a_whole_archive(lease, archive, recovery, generation, waking):
    assert copy_roles.only_wakes_archive(lease, archive, recovery, generation) is waking
