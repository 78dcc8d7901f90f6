"""Backup, restore, recover, and a new key."""

import io
import json
import os
import random
import tarfile
import threading
import zlib

import pyrage
import pytest

import samestream
from samestream.core.identity.signatures import SigningKey
from samestream.custody import age_encryption, backup_format
from samestream.custody.backup_contents import KEY_NAME
from support.actions import DAY, act_that_asks, ask
from support.http_caller import statement
from support.life import KEY, dumped, tree, wait_for
from support.machines import join, outward
from support.sleep_answers import SISTER, fact, sleep_on
from support.standin import Answer
from support.terminal import Terminal
from support.world import World

PASSPHRASE = os.environ["SAMESTREAM_PASSPHRASE"]


def repacked(file, change, signer=None):
    """As someone who has the passphrase could. With a `signer` the manifest is made anew."""
    plain = b"".join(age_encryption.decrypt(io.BytesIO(file), PASSPHRASE))
    with tarfile.open(fileobj=io.BytesIO(plain)) as tar:
        members = change({each.name: tar.extractfile(each).read() for each in tar if each.isreg()})
    if signer:
        opening = backup_format.msgspec.json.decode(
            members.pop(backup_format.OPENING_NAME), type=backup_format.Manifest
        )
        del members[backup_format.MANIFEST_NAME]
        pieces = backup_format.pack(
            opening, [backup_format.bytes_member(*each) for each in members.items()], signer.sign
        )
    else:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as tar:
            for name, data in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(data)
                info.mode = 0o600
                tar.addfile(info, io.BytesIO(data))
        pieces = [packed.getvalue()]
    return b"".join(age_encryption.encrypt(pieces, PASSPHRASE, 2))


@pytest.mark.both_engines
def test_a_backup_made_mid_turn_is_restored_read_only_and_recovered(life, model, new_home, tmp_path, meanwhile):
    life.write("secrets.toml", f'SOME_KEY = "{KEY}"')
    life.configure(model, api_key_env="SOME_KEY")
    sleep_on(life, model, SISTER, fact(SISTER))
    life.run("say", "--trust", "instant", "wombat99")
    life.write("silt/by hand.md", "Not yet committed.")
    life.write("workspace/深/run.sh", "echo")
    (life.path / "workspace/深/run.sh").chmod(0o750)
    (life.path / "workspace/link").symlink_to(life.path / "secrets.toml")
    (life.path / "workspace/.git/refs").mkdir(parents=True)
    ask(life, model, act_that_asks("true"))
    hold = threading.Event()
    model.script(Answer("Late.", hold=hold))
    turn = meanwhile(life.say, "Are you there?")
    before = len(model.requests)
    wait_for(lambda: len(model.requests) > before)
    file = str(tmp_path / "life.age")
    assert "workspace/link" in life.attempt("backup", file).stderr
    history = life.entries()
    hold.set()
    turn.result()
    life.run("stop")

    plain = pyrage.passphrase.decrypt((tmp_path / "life.age").read_bytes(), PASSPHRASE)
    with tarfile.open(fileobj=io.BytesIO(plain)) as tar:
        everything = b"".join(tar.extractfile(each).read() for each in tar if each.isreg())
        assert tar.getnames()[-1] == "manifest.json"
        assert b"Ottoline" in everything
        assert KEY.encode() not in everything
        assert b"wombat99" not in everything

    copy = new_home("copy")
    asked = len(model.requests)
    assert "lacks these secrets: SOME_KEY" in copy.attempt("restore", file).stderr
    assert "[ledger]" not in copy.read("config.toml")
    assert (copy.path / "workspace/.git/refs").is_dir()
    assert "a restored copy" in copy.attempt("doctor").stdout
    assert copy.json("status")["state"] == "RECOVERY_ONLY"
    assert "samestream recover" in copy.fails("say", "Hello")
    assert copy.entries() == history
    assert copy.lines("recall", "Ottoline")
    assert copy.notes() == life.notes()
    assert copy.json("status")["state"] == "RECOVERY_ONLY"
    assert len(model.requests) == asked
    assert (copy.path / "workspace/深/run.sh").stat().st_mode & 0o777 == 0o750
    assert copy.run("verify")
    assert "never overwritten" in copy.fails("restore", file)
    assert "may be lost" in copy.fails("recover", status=2)

    copy.write("secrets.toml", f'SOME_KEY = "{KEY}"')
    copy.run("recover", "--yes")
    receipt = copy.say("Hello").receipt
    assert receipt.persona_id == life.json("status")["persona_id"]
    assert receipt.state_version.generation == 2
    assert copy.lines("orders") == []
    assert copy.json("status")["waiting"] == []
    assert copy.run("verify")
    new = [entry["body"]["path"] for entry in copy.entries("memory_commit") if entry["seq"] > len(history)]
    assert new == []


@pytest.mark.sqlite_only
def test_a_bad_backup_is_refused_with_its_cause_and_changes_nothing(life, new_home, tmp_path):
    life.say(SISTER)
    life.write("workspace/noise", random.Random(0).randbytes(200_000))
    path = tmp_path / "life.age"
    life.run("backup", str(path))
    own = SigningKey(bytes.fromhex(life.read("keys/persona.key")))
    good = repacked(path.read_bytes(), lambda same: same, own)
    header = good.index(b"\n--- ") + 49
    page = "ledger/000000000001.jsonl"
    this_format = b'"format":%d' % backup_format.FORMAT
    next_format = b'"format":%d' % (backup_format.FORMAT + 1)

    def flipped(at):
        return good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]

    def edited(name, old, new, signer=None):
        return repacked(good, lambda members: members | {name: members[name].replace(old, new)}, signer)

    def without_a_line(members):
        lines = members[page].splitlines(keepends=True)
        return members | {page: b"".join(lines[:5] + lines[6:])}

    cases = [
        *((good[:size], "truncated") for size in (0, 60, header + 16, header + 16 + 65_552, len(good) - 1)),
        *((flipped(at), "altered") for at in (header - 5, header + 3, 70_000, len(good) - 1)),
        (good + b"x", "altered"),
        (b"PK\x03\x04" * 100, "not a Samestream backup"),
        (b"".join(age_encryption.encrypt([b"A letter."], PASSPHRASE, 2)), "not a Samestream backup"),
        (b"".join(age_encryption.encrypt([b""], "another passphrase", 2)), "passphrase is wrong"),
        (edited("soul.md", b"e", b"E"), "altered"),
        (edited(page, b"Ottoline", b"Ottilie!", own), "altered"),
        (repacked(good, without_a_line, own), "are missing"),
        (edited("soul.md", b"e", b"E", SigningKey(bytes(32))), "not signed"),
        (repacked(good, lambda members: members | {KEY_NAME: b"00" * 32}, own), "not signed"),
        (repacked(good, lambda members: members | {"workspace/../../out": b"x"}, own), "altered"),
        (edited(backup_format.OPENING_NAME, this_format, next_format), "newer Samestream"),
    ]
    copy = new_home("copy")
    copy.write("config.toml", "# mine")
    before = tree(tmp_path / "copy")
    for number, (data, cause) in enumerate(cases):
        path.write_bytes(data)
        assert cause in copy.fails("restore", str(path)), number
        assert tree(copy.path) == before
        assert os.listdir(copy.path) == ["config.toml"]
    path.write_bytes(good)
    for name in ("SOUL.md", "workspace/compose.yml", "tasks/plan"):
        copy.write(name, "Mine.")
        assert f"{name} is in the way" in copy.fails("restore", str(path))
        (copy.path / name).unlink()
    (copy.path / "silt").symlink_to(tmp_path / "vault")
    assert "silt is in the way" in copy.fails("restore", str(path))
    (copy.path / "silt").rename(tmp_path / "unmounted")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "letter.age").write_bytes(b"".join(age_encryption.encrypt([b"A letter."], PASSPHRASE, 2)))
    for taken in (copy.path / "config.toml", tmp_path / "pipe", tmp_path / "letter.age"):
        assert "is no backup" in life.fails("backup", str(taken))
    (life.path / "skills").rmdir()
    (tmp_path / "unmounted").rename(life.path / "skills")
    partial = life.attempt("backup", str(tmp_path / "partial.age"))
    assert "skills" in partial.stderr
    assert partial.returncode == 1
    assert "not the snapshot of a move" in copy.fails("move", "in", str(path))
    copy.run("restore", str(path))
    assert copy.texts("message") == [SISTER]


@pytest.mark.sqlite_only
def test_devices_take_the_new_generation_show_the_gap_and_refuse_the_old_node(life, model, new_home, tmp_path):
    laptop = new_home("laptop")
    copy = outward(new_home("copy"), model)
    old = join(outward(life, model), laptop)["address"]
    laptop.say("Kept.")
    file = str(tmp_path / "life.age")
    life.run("backup", file)
    laptop.say("Lost.")
    copy.run("restore", file)
    copy.run("recover", "--yes")
    copy.run("start")
    assert "may be lost" in laptop.attempt("join", copy.json("nodes")["nodes"][0]["address"]).stderr
    assert laptop.attempt("say", "Again.").stderr == ""
    assert copy.texts("message") == ["Kept.", "Again."]
    assert "newer generation" in laptop.fails("join", old)
    assert "goes on elsewhere" in life.fails("say", "Still me?")
    (life.path / "run/resident.log").write_text("")
    assert life.sql("SELECT count(*) FROM entries WHERE kind = 'message'") == [(2,)]


@pytest.mark.sqlite_only
def test_backups_keep_to_a_schedule_and_the_oldest_go(life, model, tmp_path):
    folder = tmp_path / "disk" / "backups"
    life.configure(model, top=f'[backup]\nfolder = "{folder}"\nkeep = 1')
    world = World(life)
    assert "backup failed" in wait_for(lambda: life.texts("bulletin"))[0]
    folder.mkdir(parents=True)
    (folder / "mine.age").write_text("")

    def made_after(seconds):
        world.wait(seconds)
        wait_for(lambda: not life.json("nodes")["backing_up"])
        return life.json("nodes")["backups"]

    [first] = made_after(3601)
    assert made_after(2 * DAY) == [first]
    assert life.json("nodes")["backup_problem"] is None
    life.say("More.")
    [second] = made_after(61)
    assert second["seq"] > first["seq"]
    assert len(list(folder.iterdir())) == 2
    assert len(life.texts("bulletin")) == 1


@pytest.mark.sqlite_only
def test_the_owner_is_told_once_and_one_command_sets_backups_up(life, model, tmp_path):
    assert life.attempt("say", "In a script.").stderr == ""
    for is_told in (True, False):
        with Terminal(life, "say", "Hello.") as terminal:
            terminal.see("Noted.")
            terminal.status()
            assert ("--to" in terminal.text) == is_told
    assert "--to FOLDER" not in dumped(model.requests)
    assert "! No backups are scheduled" in life.run("doctor")

    config = life.read("config.toml")
    assert "unplugged" in life.fails("backup", "--to", str(tmp_path / "unplugged/safe"))
    assert "another disk" in life.fails("backup", "--to", str(life.path / "safe"))
    assert life.read("config.toml") == config
    path = life.run("backup", "--to", str(tmp_path / "safe")).strip()
    assert PASSPHRASE in life.read("secrets.toml")
    assert [(backup["path"], backup["state"]) for backup in life.json("nodes")["backups"]] == [(path, "sound")]
    assert "was read and is sound" in life.run("doctor")
    life.run("stop")
    os.truncate(path, 0)
    assert "empty or cut short" in life.attempt("doctor").stdout


@pytest.mark.sqlite_only
@pytest.mark.parametrize("file", ["workspace/draft.txt", "silt/draft.md"])
def test_an_erase_deletes_only_the_backups_that_may_hold_it_and_a_file_may_be_in_any(life, tmp_path, file):
    life.say("Hello.")
    life.run("stop")
    life.write(file, "numbat77")
    folder = tmp_path / "safe"
    earlier = life.run("backup", "--to", str(folder)).strip()
    life.run("backup", str(folder / "mine.age"))
    life.say("wombat99")
    life.run("erase", "--text", "wombat99", "--yes")
    life.run("backup")
    assert os.path.exists(earlier)

    life.run("erase", "--text", "numbat77", "--with-files", "--yes")
    life.run("stop")
    newest = life.run("backup").strip()
    assert not os.path.exists(earlier)
    assert os.path.exists(newest)
    assert (folder / "mine.age").exists()


@pytest.mark.sqlite_only
def test_an_erase_reaches_the_scheduled_backups_once_their_disk_is_back(life, tmp_path):
    folder = tmp_path / "disk/safe"
    folder.parent.mkdir()
    life.say("wombat99")
    earlier = life.run("backup", "--to", str(folder)).strip()
    world = World(life)
    folder.parent.rename(tmp_path / "unplugged")
    assert "cannot be reached" in life.json("nodes")["backup_problem"]
    erased = life.attempt("erase", "--text", "wombat99", "--yes")
    assert erased.returncode == 1
    assert f"{folder}/" in erased.stderr
    wait_for(lambda: life.texts("bulletin"))
    (tmp_path / "unplugged").rename(folder.parent)
    world.wait(61)
    wait_for(lambda: not os.path.exists(earlier))
    life.run("erase", "--text", "wombat99", "--yes")
    [backup] = folder.iterdir()
    with backup.open("rb") as file:
        assert b"wombat99" not in zlib.decompressobj(31).decompress(b"".join(age_encryption.decrypt(file, PASSPHRASE)))


@pytest.mark.sqlite_only
@pytest.mark.parametrize("crash", [False, True])
def test_devices_follow_a_new_key_and_then_refuse_the_old_one(life, model, new_home, tmp_path, crash):
    laptop = new_home("laptop")
    thief = new_home("thief")
    join(outward(life, model), laptop)
    persona = laptop.say("One.").receipt.persona_id
    old = life.read("keys/persona.key")
    if crash:
        life.serve_until("after:rotation")
        life.run("rotate-key", "--yes")
        life.run("stop")
        (life.path / "keys/persona.key").rename(life.path / "keys/persona.new")  # as the crash left them
        life.write("keys/persona.key", old)
        file = str(tmp_path / "new.age")
        life.run("backup", file)
        thief.run("restore", file)
        life.run("start")
    else:
        life.run("backup", str(tmp_path / "old.age"))
        with life.connect() as line:
            laptop.run("rotate-key", "--yes")
            life.run("rotate-key", "--yes")
            assert line.say("Two.").receipt.persona_id == persona
    assert laptop.say("Three.").receipt.persona_id == persona
    assert life.json("status")["persona_id"] == persona
    assert life.run("verify")
    assert life.files_holding(old.strip()) == []
    if not crash:
        join(life, new_home("newcomer"))
        life.run("stop")
        thief.run("restore", str(tmp_path / "old.age"))
        thief.run("recover", "--yes")
        thief.run("start")
        with pytest.raises(samestream.HandshakeError, match="not the persona"):
            laptop.connect()


def test_the_signature_covers_fields_of_the_manifest_that_this_release_does_not_know(life, new_home, tmp_path):
    life.say(SISTER)
    path = tmp_path / "life.age"
    life.run("backup", str(path))
    own = SigningKey(bytes.fromhex(life.read("keys/persona.key")))
    copy = new_home("copy")
    good = repacked(path.read_bytes(), lambda same: same, own)

    def with_a_field(members, signed):
        manifest = json.loads(members[backup_format.MANIFEST_NAME]) | {"label": "春"}
        manifest |= {"signature": own.sign(statement("manifest", manifest | {"signature": ""}))} if signed else {}
        return members | {backup_format.MANIFEST_NAME: json.dumps(manifest).encode()}

    path.write_bytes(repacked(good, lambda members: with_a_field(members, signed=False)))
    assert "not signed" in copy.fails("restore", str(path))
    path.write_bytes(repacked(good, lambda members: with_a_field(members, signed=True)))
    copy.run("restore", str(path))
    assert copy.texts("message") == [SISTER]
