"""What the two sides of a handshake sign, and how a client judges a receipt."""

import pytest
from msgspec.structs import replace

from samestream.core.entries import Rotation
from samestream.core.identity import handshake, signatures
from samestream.core.identity.handshake import Hello, Receipt, StateVersion, Welcome
from samestream.core.identity.pairing_codes import make_pairing_code, pairing_proof, split_pairing_code
from samestream.core.identity.pins import Pin, find_discontinuity, is_pinned, pin_of
from samestream.core.identity.signatures import SigningKey

FIRST = SigningKey(bytes([1] * 32))
SECOND = SigningKey(bytes([2] * 32))
STATE = StateVersion(generation=2, epoch=3, seq=40, hash="aa")
WELCOME = Welcome(FIRST.public, "0123456789abcdef" + "f" * 16, "aa", "")


def receipt(key=FIRST, **changes):
    """Make the receipt that fits WELCOME, and sign it after the changes."""
    persona = signatures.persona_id(FIRST.public)
    fitting = Receipt(persona, "desk", STATE, 7, "0123456789abcdef", "main", "m", "ONLINE_IDLE", "session", None)
    changed = replace(fitting, **changes)
    return replace(changed, signature=key.sign(handshake.receipt_bytes(changed)))


@pytest.mark.parametrize("side", ["persona", "device"])
def test_each_side_signs_both_messages_and_the_address_under_its_own_purpose(side):
    terms = handshake.bytes_to_sign(side, Hello("d1", "c1", 40), Welcome("p1", "c2", "aa", "left out"), "tls:ab")
    assert terms.decode() == (
        f'["samestream/handshake/{side}",'
        '{"challenge":"c1","device_key":"d1","seen":40},'
        '{"ancestor":"aa","challenge":"c2","persona_key":"p1","rotations":[],"signature":""},'
        '"tls:ab"]'
    )


def test_a_receipt_is_signed_with_all_its_fields_and_an_empty_signature():
    assert handshake.receipt_bytes(receipt(persona_id="id")).decode() == (
        '["samestream/receipt",{"ends_at":null,"memory_baseline":7,"model":"m","model_role":"main","node":"desk",'
        '"persona_id":"id","scope":"session","session_id":"0123456789abcdef","signature":"","state":"ONLINE_IDLE",'
        '"state_version":{"epoch":3,"generation":2,"hash":"aa","seq":40}}]'
    )


def test_the_session_id_is_the_first_16_digits_of_the_residents_challenge():
    assert handshake.session_id(WELCOME) == "0123456789abcdef"


@pytest.mark.parametrize(
    ("given", "key", "genuine"),
    [
        pytest.param(receipt(), FIRST, True, id="genuine"),
        pytest.param(receipt(SECOND), SECOND, True, id="signed with the rotated key"),
        pytest.param(receipt(SECOND), FIRST, False, id="signed with another key"),
        pytest.param(receipt(session_id="f" * 16), FIRST, False, id="of another handshake"),
        pytest.param(receipt(persona_id=signatures.persona_id(SECOND.public)), FIRST, False, id="of another persona"),
        pytest.param(replace(receipt(), node="other"), FIRST, False, id="changed after it was signed"),
    ],
)
def test_a_receipt_is_genuine_if_it_is_signed_for_this_persona_and_this_handshake(given, key, genuine):
    assert handshake.is_genuine(given, WELCOME, key.public) is genuine


@pytest.mark.parametrize(
    ("signer", "keys"),
    [
        pytest.param(FIRST, [FIRST.public, SECOND.public], id="signed with the old key"),
        pytest.param(SECOND, [FIRST.public], id="signed with the new key"),
    ],
)
def test_a_welcome_brings_a_new_key_only_if_the_one_before_signed_it(signer, keys):
    signature = signer.sign(signatures.statement("rotation", FIRST.public, SECOND.public))
    assert replace(WELCOME, rotations=(Rotation(SECOND.public, signature),)).keys == keys


@pytest.mark.parametrize(("keys", "newest"), [(["a"], ""), (["a", "b"], "b"), (["a", "b", "c"], "c")], ids=str)
def test_a_pin_holds_the_first_key_and_after_a_rotation_the_newest(keys, newest):
    assert pin_of(keys, STATE) == Pin("a", STATE, newest)


@pytest.mark.parametrize(
    ("newest", "keys", "pinned"),
    [
        pytest.param("", ["a"], True, id="the same key"),
        pytest.param("", ["a", "b"], True, id="rotated since"),
        pytest.param("b", ["a", "b", "c"], True, id="rotated again"),
        pytest.param("", ["x"], False, id="another persona"),
        pytest.param("", ["x", "a"], False, id="another first key"),
        pytest.param("b", ["a"], False, id="the replaced key alone"),
        pytest.param("b", ["a", "x"], False, id="another rotation of the replaced key"),
    ],
)
def test_a_persona_is_the_pinned_one_if_its_keys_lead_through_the_newest_that_was_seen(newest, keys, pinned):
    assert is_pinned(Pin("a", STATE, newest), keys) is pinned


@pytest.mark.parametrize(
    ("generation", "seq", "ancestor", "problem"),
    [
        (2, 40, "aa", None),
        (2, 41, "aa", None),
        (2, 39, "", "rollback"),
        (2, 40, "bb", "fork"),
        (2, 99, "bb", "fork"),
        (1, 99, "aa", "outdone"),
        (3, 10, "", None),
    ],
)
def test_a_ledger_must_go_on_from_the_pin_unless_its_generation_is_newer(generation, seq, ancestor, problem):
    assert find_discontinuity(STATE, StateVersion(generation, 9, seq, "cc"), ancestor) == problem


def test_a_tls_channel_is_named_by_the_sha256_of_its_certificate():
    assert handshake.tls_address(b"abc") == "tls:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("HTTPS://Agent.Example.org/", "https://agent.example.org"),
        ("https://agent.example.org:443", "https://agent.example.org"),
        ("https://agent.example.org:443/me/", "https://agent.example.org/me"),
        ("https://agent.example.org:4433", "https://agent.example.org:4433"),
        ("https://agent.example.org/a:443", "https://agent.example.org/a:443"),
        ("http://agent.example.org:443", "http://agent.example.org:443"),
    ],
)
def test_a_proxy_is_named_as_a_browser_spells_it(url, name):
    assert handshake.proxy_address(url) == name


def test_an_invitation_is_the_start_of_the_personas_id_and_the_secret_in_groups_of_four():
    start = signatures.persona_id(FIRST.public)
    code = make_pairing_code(FIRST.public, "qrstuvwxyz234567")
    assert code == f"{start[:4]}-{start[4:8]}-{start[8:12]}-{start[12:16]}-qrst-uvwx-yz23-4567"


@pytest.mark.parametrize(
    ("code", "halves"),
    [
        ("abcd-efgh-ijkl-mnop-qrst-uvwx-yz23-4567", ("abcdefghijklmnop", "qrstuvwxyz234567")),
        (" ABCDEFGH ijklmnop\nqrstuvwxyz234567 ", ("abcdefghijklmnop", "qrstuvwxyz234567")),
        ("abcd-efgh-ijkl-mnop-qrst-uvwx-yz23-456", None),
        ("abcd-efgh-ijkl-mnop-qrst-uvwx-yz23-45677", None),
        ("abcd-efgh-ijkl-mnop-qrst-uvwx-yz23-4561", None),
        ("", None),
    ],
)
def test_an_invitation_is_read_whatever_its_case_and_spacing(code, halves):
    assert split_pairing_code(code) == halves


def test_a_pairing_proof_is_an_hmac_sha256_under_the_code():
    """The values are the second test case of RFC 4231."""
    proof = pairing_proof("Jefe", b"what do ya want for nothing?")
    assert proof == "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
