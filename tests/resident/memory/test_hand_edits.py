"""The owner's own edits of notes count at once, and are never lost."""

import os
import threading

import pytest

from support.life import dumped, extends, wait_for
from support.sleep_answers import FILLER, LEEDS, fact, sleep_on, verdicts
from support.standin import Answer


@pytest.mark.parametrize("edit", ["- She lives in Hull, whatever I said.\n", None])
def test_the_owners_edit_while_a_sleep_is_thinking_is_told_to_it(life, model, edit):
    sleep_on(life, model, LEEDS, fact(LEEDS))
    said = "My sister Ottoline lives in York now."
    life.say(FILLER, said)
    hold = threading.Event()
    steps = [Answer("We talked."), Answer(calls=[fact(said)], hold=hold)]
    model.dream = lambda _: steps.pop()
    caller = life.spawn("sleep")
    wait_for(lambda: len(steps) == 1)
    if edit:
        life.write("silt/sister.md", edit)
    else:
        (life.path / "silt/sister.md").unlink()
    hold.set()
    caller.communicate(timeout=60)
    assert len(life.entries("sleep")) == 2
    assert life.notes().get("sister.md") == edit
    assert verdicts(life)[-1] == ("reject", "edited")


@pytest.mark.parametrize("down", [False, True])
@pytest.mark.both_engines
def test_edits_moves_deletions_and_new_files_count_at_once(life, model, down):
    def found(query):
        return [hit["path"] for hit in life.lines("recall", query) if hit["path"]]

    def by_hand():
        return life.run("stop") if down else None

    sleep_on(life, model, LEEDS, fact(LEEDS))
    silt = life.path / "silt"
    by_hand()
    life.write("silt/花园/Fig tree.MD", "\ufeff---\r\ntags: [garden]\r\n---\r\nWater the [[fig]] on Fridays.\r\n")
    for junk in (".git/x.md", ".obsidian/a.md", ".sister.md.swp", "sister.md~", "#sister.md#", ".#sister.md", "a.png"):
        life.write(f"silt/{junk}", "fig")
    (silt / "key.md").symlink_to(life.path / "keys" / "persona.key")
    assert found("fig") == ["silt/花园/Fig tree.MD"]
    assert found("花园") == ["silt/花园/Fig tree.MD"]
    assert len(life.lines("memory", "list")) == 5
    by_hand()
    (silt / "people").mkdir()
    (silt / "sister.md").rename(silt / "people" / "otto.md")
    assert found("Leeds") == ["silt/people/otto.md"]
    assert life.lines("memory", "why", "otto")[0]["sources"][0]["text"] == LEEDS
    by_hand()
    note = silt / "people" / "otto.md"
    before = note.stat()
    note.write_text(note.read_text().replace("Leeds", "Derby"))
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    life.say("Hello.")
    assert "[The owner edited silt/people/otto.md.]" in dumped(model.requests[-1])
    assert not found("Leeds")
    by_hand()
    note.unlink()
    assert not found("Derby")
    assert not note.exists()
    life.run("memory", "undo", "otto")
    assert "Derby" in note.read_text()
    life.run("verify")


def test_a_note_that_cannot_be_read_is_named_and_the_rest_count(life):
    life.write("silt/gbk.md", "蜜蜂".encode("gbk"))
    life.write("silt/good.md", "bees")
    life.write("silt/" + os.fsdecode(b"caf\xe9.md"), "bees")
    done = life.attempt("memory", "list")
    assert "good.md" in done.stdout
    assert "gbk.md is not UTF-8" in done.stderr
    assert "Rename it" in done.stderr
    assert life.say("Hello.").text == "Noted."
    assert "not UTF-8" in life.fails("memory", "show", "gbk")
    assert "no note" in life.fails("memory", "show", "../config.toml")


@pytest.mark.both_engines
def test_silt_may_be_a_link_and_one_that_leads_nowhere_deletes_nothing(life, model, tmp_path):
    vault = tmp_path / "vault"
    vault.mkdir()
    (life.path / "silt").symlink_to(vault)
    sleep_on(life, model, LEEDS, fact(LEEDS))
    model.script(Answer(calls=[("read", {"path": "silt/sister.md"})]))
    life.say("Read it.")
    assert LEEDS in life.texts("tool_result")[-1]
    assert (vault / "sister.md").exists()
    life.run("stop")
    vault.rename(tmp_path / "unmounted")
    assert "Cannot use" in life.attempt("say", "Hello.").stderr
    assert LEEDS in life.run("memory", "show", "sister")


def test_an_edit_while_the_model_answers_keeps_the_prefix_and_the_signature(life, model, meanwhile):
    life.configure(model, "anthropic")
    hold = threading.Event()
    model.script(Answer("One.", thinking="a", hold=hold))
    reply = meanwhile(life.say, "one")
    wait_for(lambda: model.requests)
    life.write("silt/fig.md", "Water it.")
    assert life.lines("recall", "fig")
    hold.set()
    reply.result()
    life.say("two")
    assert extends(model.requests[1], model.requests[0])
    assert "[The owner edited silt/fig.md.]" in dumped(model.requests[1])
    assert not model.refused


@pytest.mark.parametrize(
    ("path", "before", "said"),
    [
        ("silt/otto.md", "---\ntags: [family]\n---\n# Otto\n\nOtto is allergic to nuts.\n", "Otto keeps bees."),
        ("user.md", "我对花生过敏。\n我在大学工作。\n", "我是大学生物老师。"),
    ],
)
def test_a_write_does_not_wipe_the_owners_lines(life, model, path, before, said):
    life.write(path, before)
    model.script(Answer(calls=[("write", {"path": path, "text": said})]))
    life.say(said)
    assert life.read(path) == before
    assert verdicts(life) == [("reject", "unread")]
    model.script(Answer(calls=[("write", {"path": path, "text": f"{before}\n{said}"})]))
    life.say(said)
    assert life.read(path) == f"{before}\n{said}\n"
