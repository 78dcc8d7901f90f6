"""Undoing an action, and actions that the owner's config declares."""

import json
import sys

from support.actions import act, approve, ask
from support.life import wait_for


def command(*words):
    return json.dumps([sys.executable, "-c", *words])


def test_undo_restores_the_files_or_says_why_not(life, model):
    life.write("workspace/a", b"\xff\0old")
    life.write("workspace/b", "kept\r\n")
    life.run("grants", "add", "run", "--for", "1h")
    steps = "echo new > a; rm b; mkdir d; echo c > d/c", "echo later > d/c", "true"
    ask(life, model, *(act("run", command=each) for each in steps))
    nothing, second, first = (str(each["seq"]) for each in life.lines("receipts"))
    for seq, why in {nothing: "no file", first: "changed again"}.items():
        assert why in life.fails("undo", seq)
    life.run("undo", second)
    life.run("undo", first)
    assert [(life.path / "workspace" / name).read_bytes() for name in "ab"] == [b"\xff\0old", b"kept\r\n"]
    assert not (life.path / "workspace/d").exists()
    assert "already" in life.fails("undo", first)


def test_a_configured_action_has_typed_arguments_a_check_and_an_undo(life, model, tmp_path, meanwhile):
    top = f"""[actions.note]
about = "Write a marker."
command = {command("import sys; open('m', 'w').write(repr(sys.argv[1:]))", "{text}", "n={n}", "{to}")}
arguments = {{ text = "string", n = "integer", to = ["a", "b"] }}
check = {command("assert 'bad' not in open('m').read()")}
undo = ["sh", "-c", "while [ ! -e go ]; do sleep 0.02; done; rm m"]
folder = "{tmp_path}"
"""
    life.configure(model, top=top)
    good = {"text": "x; $(y) {n}", "n": "3", "to": "a"}
    wrong = ask(
        life, model, *(act("note", **good | each) for each in ({"n": "x"}, {"to": "c"}, {"text": "-r"}, {"z": 1}))
    )
    assert all("do not fit" in each for each in wrong)
    assert "Write a marker" in ask(life, model, ("actions", {"query": "marker"}))[0]
    assert "no such action" in ask(life, model, act("note", **good), trust="session")[0]
    ask(life, model, act("note", **good))
    done = approve(life)
    assert (tmp_path / "m").read_text() == repr(["x; $(y) {n}", "n=3", "a"])
    assert "passed" in done["output"]
    undoing = meanwhile(life.run, "undo", str(done["seq"]))
    wait_for(lambda: life.lines("orders"))
    assert "is: running" in life.attempt("undo", str(done["seq"])).stdout
    (tmp_path / "go").touch()
    undoing.result()
    ask(life, model, act("note", **good | {"text": "bad"}))
    assert "txet (text, n, to)" in life.fails("grants", "add", "note", "txet=a", "--for", "1h")
    assert not (tmp_path / "m").exists()
    assert approve(life)["state"] == "failed"
    ask(life, model, act("note", **good))
    life.configure(model, top=top.replace("n={n}", "m={n}"))
    assert "config has changed" in approve(life)["output"]
    assert "bad" in (tmp_path / "m").read_text()
    life.run("stop")
    for words in ("sh -c {x}", "env /bin/bash -o pipefail -c -e {x}", "python3 -c print({x})"):
        life.configure(model, top=f'[actions.a]\ncommand = {json.dumps(words.split())}\narguments = {{ x = "string" }}')
        assert "actions.a.command" in life.fails("start")
