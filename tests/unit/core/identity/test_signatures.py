"""Ed25519 in hex, and the bytes that are signed."""

import base64
import hashlib

import pytest

from samestream.core.identity import signatures
from samestream.core.identity.signatures import SigningKey

# The first test vector of RFC 8032, section 7.1, which signs the empty message.
SEED = bytes.fromhex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")
PUBLIC = "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
SIGNATURE = (
    "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
    "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b"
)


def test_keys_and_signatures_are_ed25519_in_hex():
    key = SigningKey(SEED)
    assert key.public == PUBLIC
    assert key.sign(b"") == SIGNATURE


@pytest.mark.parametrize(
    ("public", "signature", "data", "holds"),
    [
        pytest.param(PUBLIC, SIGNATURE, b"", True, id="genuine"),
        pytest.param(PUBLIC, SIGNATURE, b"x", False, id="other data"),
        pytest.param(SigningKey(bytes(32)).public, SIGNATURE, b"", False, id="another key"),
        pytest.param(PUBLIC, "0" + SIGNATURE[1:], b"", False, id="a changed signature"),
        pytest.param(PUBLIC, "", b"", False, id="no signature"),
        pytest.param(PUBLIC, "not hex", b"", False, id="a signature that is not hex"),
        pytest.param(PUBLIC[:-2], SIGNATURE, b"", False, id="a short key"),
        pytest.param("not hex", SIGNATURE, b"", False, id="a key that is not hex"),
    ],
)
def test_a_signature_holds_only_for_its_key_and_its_data(public, signature, data, holds):
    assert signatures.is_valid(public, signature, data) is holds


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        pytest.param([], '["samestream/seal"]', id="the purpose alone"),
        pytest.param([1, None, "水獭"], '["samestream/seal",1,null,"水獭"]', id="compact UTF-8"),
        pytest.param([{"b": 1, "a": 2}], '["samestream/seal",{"a":2,"b":1}]', id="sorted keys"),
    ],
)
def test_what_is_signed_is_a_json_array_that_begins_with_its_purpose(parts, text):
    assert signatures.statement("seal", *parts) == text.encode()


def test_a_personas_id_is_the_start_of_its_keys_hash_in_lower_case_base32():
    whole_hash = base64.b32encode(hashlib.sha256(bytes.fromhex(PUBLIC)).digest()).decode()
    assert signatures.persona_id(PUBLIC) == whole_hash[:32].lower()
