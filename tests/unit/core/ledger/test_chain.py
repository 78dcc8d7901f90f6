"""The hash chain. The bytes here are those of docs/storage.md, which every release must go on reading."""

from hashlib import sha256

import msgspec
import pytest
from msgspec.structs import replace
from pytest import param

from samestream.core import entries as e
from samestream.core.identity.signatures import SigningKey
from samestream.core.ledger import chain

KEY = SigningKey(b"1" * 32)
NEXT_KEY = SigningKey(b"2" * 32)
OTHER_KEY = SigningKey(b"3" * 32)
HEAD = e.Header(7, 1000, "reply", 3, 4, "room:4", "agent", 2, 5, (1, 6), b"\xab", b"\xcd")
HEAD_HASH = sha256(b'[7,1000,"reply",3,4,"room:4","agent",2,5,[1,6],"ab","cd"]').hexdigest()
OPENERS = [e.Recovery(0, (), "site", ""), e.Handover("site", "node", "address", "")]


def after_head(body, generation=2, **draft):
    entry, _ = chain.link(HEAD, e.EntryDraft(body, **draft), e.View(3, "owner", 4), 2000, b"salt", generation)
    return entry


def rotation(old, new, signer=None):
    return e.Rotation(new.public, (signer or old).sign(chain.rotation_statement(old.public, new.public)))


def test_an_entrys_hash_is_that_of_its_header_as_a_compact_array():
    assert chain.hash_of(HEAD).hex() == HEAD_HASH


def test_the_first_entry_follows_a_fixed_header():
    first, _ = chain.link(chain.BEFORE_FIRST, e.EntryDraft(e.Persona("key")), e.MAIN, 0, b"salt", 1)
    assert first.seq == 1
    assert first.prev == sha256(b'[0,0,"",0,0,"","resident",1,0,[],"",""]').digest()


def test_a_digest_is_of_the_salt_and_then_the_content():
    assert chain.digest_of(b"salt", b"content") == sha256(b"saltcontent").digest()


def test_a_linked_entry_follows_the_head_and_its_body_is_stored_without_defaults():
    draft = e.EntryDraft(e.Reply("桂林"), "agent", (6,))
    entry, content = chain.link(HEAD, draft, e.View(3, "owner", 4), 2000, b"salt", 2)
    assert content == '{"kind":"reply","text":"桂林"}'.encode()
    digest = sha256(b"salt" + content).digest()
    prev = bytes.fromhex(HEAD_HASH)
    assert entry == e.Entry(8, 2000, "reply", 3, 4, "owner", "agent", 2, 5, (6,), digest, prev, b"salt", draft.body)


def test_a_stored_body_is_read_back_with_its_defaults():
    assert chain.decode_body(b'{"kind":"file","name":"a","data":"AAE="}') == e.File("a", "", b"\0\1")


@pytest.mark.parametrize("content", [b'{"kind":"unheard_of"}', b'{"kind":"reply"}', b"{"])
def test_a_body_of_no_known_shape_is_refused(content):
    with pytest.raises(msgspec.DecodeError):
        chain.decode_body(content)


def test_a_negative_cite_counts_back_from_the_entry_itself():
    assert after_head(e.Turn(), cites=(2, -1, -3)).cites == (2, 7, 5)


@pytest.mark.parametrize(
    ("draft", "view"),
    [
        param({}, e.View(3, "owner", 4), id="the writer's"),
        param({"audience": "private"}, e.View(3, "private", 4), id="its own audience"),
        param({"view": e.View(9, "room:9", 9)}, e.View(9, "room:9", 9), id="its own view"),
        param({"view": e.View(9, "room:9", 9), "audience": "shared"}, e.View(9, "shared", 9), id="both"),
    ],
)
def test_a_drafts_own_view_and_audience_come_before_the_writers(draft, view):
    assert after_head(e.Turn(), **draft).view == view


@pytest.mark.parametrize(("body", "epoch"), [(e.Lease("node", "site"), 6), (e.Turn(), 5)], ids=["lease", "turn"])
def test_only_a_lease_opens_an_epoch(body, epoch):
    assert after_head(body).epoch == epoch
    assert chain.find_flaw(HEAD, after_head(body), KEY.public) is None


def test_a_seal_signs_the_hash_of_the_entry_before():
    assert chain.seal_statement(HEAD).decode() == f'["samestream/seal","{HEAD_HASH}"]'


def test_a_rotation_signs_the_old_key_and_the_new():
    assert chain.rotation_statement("old", "new") == b'["samestream/rotation","old","new"]'


def test_a_generation_is_opened_by_signing_the_head_its_number_and_the_body_without_a_signature():
    body = '{"address":"a","kind":"handover","node":"n","signature":"","site":"s"}'
    signed = chain.generation_statement(HEAD, 3, e.Handover("s", "n", "a", "signature"))
    assert signed.decode() == f'["samestream/generation","{HEAD_HASH}",3,{body}]'


@pytest.mark.parametrize(
    ("rotations", "keys"),
    [
        param([], [KEY], id="none"),
        param([rotation(KEY, NEXT_KEY), rotation(NEXT_KEY, OTHER_KEY)], [KEY, NEXT_KEY, OTHER_KEY], id="two"),
        param([rotation(KEY, OTHER_KEY, OTHER_KEY), rotation(KEY, NEXT_KEY)], [KEY, NEXT_KEY], id="a self-signed one"),
        param([rotation(KEY, NEXT_KEY), rotation(KEY, OTHER_KEY)], [KEY, NEXT_KEY], id="one by a retired key"),
    ],
)
def test_a_key_counts_only_if_the_one_before_it_signed_it(rotations, keys):
    assert chain.follow_rotations(KEY.public, rotations) == [key.public for key in keys]


@pytest.mark.parametrize(
    ("changes", "flaw"),
    [
        param({"cites": (1, 7)}, None, id="sound"),
        param({"body": None}, None, id="erased"),
        param({"seq": 9}, "gap", id="a number is skipped"),
        param({"seq": 7}, "gap", id="a number is repeated"),
        param({"prev": b"other"}, "link", id="another entry before it"),
        param({"epoch": 6}, "epoch", id="a new epoch without a lease"),
        param({"kind": "lease"}, "epoch", id="a lease without a new epoch"),
        param({"cites": (1, 8)}, "cites", id="it cites itself"),
        param({"cites": (0,)}, "cites", id="it cites no entry"),
        param({"generation": 3}, "generation", id="a later generation"),
        param({"generation": 1}, "generation", id="an earlier generation"),
        param({"seq": 9, "prev": b"other", "epoch": 6}, "gap", id="the first flaw is named"),
    ],
)
def test_an_entry_that_cannot_follow_the_one_before_has_a_named_flaw(changes, flaw):
    assert chain.find_flaw(HEAD, replace(after_head(e.Turn()), **changes), KEY.public) == flaw


@pytest.mark.parametrize(
    ("body", "flaw"),
    [
        param(e.Seal(KEY.sign(chain.seal_statement(HEAD))), None, id="a seal"),
        param(e.Seal(OTHER_KEY.sign(chain.seal_statement(HEAD))), "signature", id="a seal by another key"),
        param(e.Seal(KEY.sign(chain.seal_statement(chain.BEFORE_FIRST))), "signature", id="a seal of another entry"),
        param(e.Seal("not hex"), "signature", id="a garbled seal"),
        param(rotation(KEY, NEXT_KEY), None, id="a rotation"),
        param(rotation(KEY, NEXT_KEY, NEXT_KEY), "signature", id="a self-signed rotation"),
    ],
)
def test_a_seal_or_a_rotation_must_be_signed_by_the_persona(body, flaw):
    assert chain.find_flaw(HEAD, after_head(body), KEY.public) == flaw


@pytest.mark.parametrize("body", OPENERS, ids=["recovery", "handover"])
@pytest.mark.parametrize(
    ("signer", "signed", "generation", "flaw"),
    [
        param(KEY, 3, 3, None, id="the next generation"),
        param(KEY, 9, 9, None, id="a much later one"),
        param(KEY, 2, 2, "signature", id="the same one"),
        param(KEY, 3, 4, "signature", id="not the one that was signed"),
        param(OTHER_KEY, 3, 3, "signature", id="another key"),
    ],
)
def test_a_recovery_or_a_handover_opens_a_later_generation_that_the_persona_signed(
    body, signer, signed, generation, flaw
):
    body = replace(body, signature=signer.sign(chain.generation_statement(HEAD, signed, body)))
    assert chain.find_flaw(HEAD, after_head(body, generation), KEY.public) == flaw
