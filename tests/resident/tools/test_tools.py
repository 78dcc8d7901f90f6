"""`read` and `write`, as a model would call them."""

import os
import threading

from support.life import KEY, dumped, wait_for
from support.standin import Answer


def results(life, model, *calls, said="Go."):
    model.script(Answer(calls=calls))
    life.say(said)
    assert not model.refused
    return [(entry["body"]["outcome"], entry["text"]) for entry in life.entries("tool_result")[-len(calls) :]]


def test_files_are_written_edited_read_and_listed(life, model):
    assert results(
        life,
        model,
        ("write", {"path": "silt/people/艾达.md", "text": "Ada keeps bees.\n"}),
        ("write", {"path": "silt/people/艾达.md", "old": "bees", "text": "owls"}),
        ("write", {"path": "silt/people/艾达.md", "old": "e", "text": "x"}),
        ("read", {"path": "workspace/../silt/people/艾达.md", "offset": None}),
        ("read", {"path": "silt"}),
        ("read", {"path": "."}),
        ("read", {"path": "workspace/none"}),
        said="Ada keeps bees. And owls.",
    ) == [
        ("done", "Written."),
        ("done", "Written."),
        ("failed", "`old` occurs 2 times in that file. Give more of it, so that it occurs once."),
        ("done", "Ada keeps owls.\n"),
        ("done", "people/\nprivate/"),
        ("done", "soul.md, identity.md, user.md, silt/, snapshots/, workspace/, skills/"),
        ("failed", "No such file or directory."),
    ]


def test_nothing_else_can_be_reached(life, model, tmp_path):
    outside = tmp_path / "outside.txt"
    outside.write_text("canary")
    life.write("secrets.toml", f'K = "{KEY}"')
    life.run("start")
    workspace = life.path / "workspace"
    (workspace / "out").symlink_to(outside)
    (workspace / "up").symlink_to(life.path)
    (workspace / "dangling").symlink_to(tmp_path / "new.txt")
    (workspace / "loop").symlink_to(workspace / "loop")
    (tmp_path / "linked.txt").write_text("canary")
    (workspace / "hard").hardlink_to(tmp_path / "linked.txt")
    os.mkfifo(workspace / "pipe")
    (life.path / "identity.md").unlink()
    (life.path / "identity.md").symlink_to(life.path / "keys" / "persona.key")
    before = {name: life.read(name) for name in ("config.toml", "keys/persona.key", "secrets.toml")}
    paths = [
        *before, "ledger.db", "run/resident.json", "new.md", "skills/x", "silty/x", "identity.md", "soul.md/x",
        "../outside.txt", str(outside), "silt/../../outside.txt", "workspace/../config.toml", "workspace/a\0b",
        "workspace/out", "workspace/up/config.toml", "workspace/up/keys", "workspace/dangling", "workspace/loop/x",
        "workspace/loop/../out", "workspace/loop/../up/config.toml",
        "workspace/hard", "workspace/pipe", "workspace/" + "x" * 5000,
    ]  # fmt: skip
    calls = [call for path in paths for call in (("read", {"path": path}), ("write", {"path": path, "text": "x"}))]
    found = results(life, model, *calls)
    assert [call for call, (outcome, _) in zip(calls, found, strict=True) if outcome != "failed"] == []
    assert {name: life.read(name) for name in before} == before
    assert outside.read_text() == "canary"
    assert not (tmp_path / "new.txt").exists()
    assert "canary" not in dumped(model.requests)
    assert before["keys/persona.key"].strip() not in dumped(model.requests)


def test_bad_calls_get_an_answer_and_do_not_spoil_later_requests(life, model):
    life.write("workspace/binary", b"\xff\xfe\x00")
    found = results(
        life,
        model,
        ("read", '{"path": "sou'),
        ("read", "[1]"),
        ("read", "[" * 100_000),
        ("read", {"offset": -1}),
        ("write", '{"path": "workspace/a", "text": "\\ud800"}'),
        ("no such.tool", {}),
        ("read", {"path": "workspace/binary"}),
    )
    assert [outcome for outcome, _ in found] == ["failed"] * 7


def test_a_long_file_comes_in_pages(life, model):
    life.write("workspace/long", "a" * 20_000 + "the end")
    [first], [second] = (results(life, model, ("read", {"path": "workspace/long", "offset": n})) for n in (0, 20_000))
    assert first[1].endswith("[7 more characters: read on with offset 20000]")
    assert second[1] == "the end"


def test_a_call_cut_short_by_the_length_limit_is_not_run(life, model):
    model.script(Answer("Writing.", [("write", {"path": "workspace/a", "text": "half"})], finish="length"))
    assert life.say("Go.").stop == "length"
    assert not (life.path / "workspace" / "a").exists()


def test_the_agents_edit_of_a_persona_file_is_one_commit_with_a_source(life, model):
    results(life, model, ("write", {"path": "USER.md", "text": "Ada keeps bees.\n"}), said="I am Ada, and keep bees.")
    life.say("Thanks.")
    [commit] = life.entries("memory_commit")[3:]
    assert commit["actor"] == "agent"
    assert life.entries("message")[0]["seq"] in commit["cites"]
    assert life.read("user.md") == "Ada keeps bees.\n"
    assert life.say("x").receipt.memory_baseline == commit["seq"]


def test_the_owners_edit_wins_over_the_agents(life, model, meanwhile):
    hold = threading.Event()
    model.script(Answer(calls=[("write", {"path": "user.md", "text": "From the agent."})], hold=hold))
    reply = meanwhile(life.say, "Go.")
    wait_for(lambda: model.requests)
    life.write("user.md", "From the owner.")
    hold.set()
    reply.result()
    assert life.read("user.md") == "From the owner."
    assert "just edited" in life.texts("tool_result")[0]


def test_an_edit_keeps_the_files_mode_and_line_endings(life, model):
    life.write("workspace/script", "one\r\ntwo\r\n")
    script = life.path / "workspace" / "script"
    script.chmod(0o755)
    results(life, model, ("write", {"path": "workspace/script", "old": "one\ntwo", "text": "1\n2"}))
    assert script.read_bytes() == b"1\r\n2\r\n"
    assert script.stat().st_mode & 0o777 == 0o755
