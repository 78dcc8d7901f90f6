"""Forgetting and erasing."""

import json
import random
import re
import signal
import threading

import pytest

from support.life import dumped, wait_for
from support.sleep_answers import FILLER, dream, fact, sleep_on, write
from support.standin import Answer, Fault
from support.standin.server import side_turn_of
from support.terminal import CTRL_D, ENTER, UP, Terminal

SECRET = "My safe opens with zq7741xk."
KEPT = "My sister keeps bees."


def traces(life, word="zq7741xk"):
    return life.files_holding(word) + [path.name for path in life.path.rglob(f"*{word}*")]


def spread(life, model):
    """A secret that reaches a note by a merge, a summary, recalls, reads and a listing. Gives its seq."""
    model.script(Answer("So it is zq7741xk.", thinking="zq7741xk"))
    life.say(SECRET, KEPT, *[FILLER] * 3)
    rounds = fact(SECRET, note="home/safe"), fact(KEPT, note="home/bees")
    merges = [("move", {"path": f"silt/home/{name}.md", "to": "silt/home/things.md"}) for name in ("bees", "safe")]
    model.dream = dream(*rounds, merges, summary="The safe's code is zq7741xk. There are bees.")
    life.run("sleep")
    seq = life.entries("message")[0]["seq"]
    reads = [("read", {"path": path}) for path in (f"#{seq}", "silt/home/things.md")]
    model.script(
        Answer(calls=[("recall", {"query": "safe"}), *reads], thinking="Hm."), Answer(calls=[("context_ls", {})])
    )
    life.say("Look around.")
    life.write("silt/home/things.md", life.read("silt/home/things.md") + "- By hand.\n")
    (life.path / "silt/home/things.md").rename(life.path / "silt/things.md")
    sleep_on(life, model, "Sleep again.")
    model.dream = dream(summary="The code is zq7741xk. There are bees.")
    life.run("sleep")
    return seq


@pytest.mark.parametrize(("api", "by"), [("openai", "seq"), ("anthropic", "text"), ("responses", "seq")])
def test_after_an_erase_no_byte_of_it_is_in_the_home_and_the_rest_is_kept(life, model, api, by):
    life.configure(model, api)
    seq = spread(life, model)
    chosen = [str(seq)] if by == "seq" else ["--text", "ZQ7741XK"]
    plan = life.attempt("erase", *chosen)
    assert plan.returncode == 2
    assert f"- - {SECRET}" in plan.stdout
    assert "--yes" in plan.stderr
    assert traces(life)
    assert "providers" in life.attempt("erase", *chosen, "--yes").stderr
    assert traces(life) == []
    assert life.notes() == {"things.md": f"- {KEPT}\n\n- By hand.\n"}
    assert life.entries("message")[0]["standing"] == "erased"
    assert KEPT in life.run("log")
    assert life.entries("erase")
    life.run("verify")
    life.kill()
    life.say("And now?")
    sent = dumped(model.requests[-1])
    assert "There are bees." in sent
    assert "zq7741xk" not in sent
    assert not model.refused
    assert not life.lines("recall", "zq7741xk")
    assert life.lines("recall", "bees")
    assert traces(life) == []
    assert not life.json("context", "--at", str(life.entries("reply")[1]["seq"]))["exact"]
    assert "erased" in life.fails("memory", "undo", "things")
    life.run("erase", str(life.entries("message")[1]["seq"]), "--yes")  # its line's versions have lost their bodies
    assert life.notes() == {"things.md": "- By hand.\n"}
    assert traces(life, "keeps bees") == []
    life.run("verify")


def test_what_is_forgotten_stays_the_owners_and_no_model_reaches_it(life, model):
    seq = spread(life, model)
    life.run("forget", str(seq))
    life.kill()
    calls = [("recall", {"query": "safe zq", "around": 3}), ("read", {"path": "silt/things.md"})]
    calls += [("read", {"path": f"#{entry['seq']}"}) for entry in life.entries() if "zq7741xk" in entry["text"]]
    before = len(model.requests)
    model.script(Answer(calls=calls))
    sleep_on(life, model, "What opens the safe?")
    assert "zq7741xk" not in dumped(model.requests[before:])
    assert KEPT in dumped(model.requests[before:])
    assert life.lines("recall", "opens zq7741xk")[0]["seq"] == seq
    assert "(forgotten: " in life.run("log")
    life.run("erase", str(seq), "--yes")
    assert traces(life) == []
    life.run("verify")


def test_an_erase_during_a_sleep_that_has_read_the_text_discards_the_sleep(life, model):
    life.say(SECRET, *[FILLER] * 3)
    hold = threading.Event()
    model.dream = dream(fact(SECRET), summary=SECRET, hold=hold)
    caller = life.spawn("sleep")
    wait_for(lambda: model.asides)
    life.run("erase", "--text", "zq7741xk", "--yes")
    hold.set()
    assert "Interrupted" in caller.communicate(timeout=60)[1]
    life.say("Hello.")
    assert not life.entries("sleep")
    assert traces(life) == []


@pytest.mark.both_engines
def test_an_erase_during_a_turn_takes_the_half_reply_and_a_waiting_message(life, model, meanwhile):
    model.script(Answer("It is zq7741xk", hold=threading.Event()))
    first = meanwhile(life.say, SECRET)
    wait_for(lambda: model.requests)
    life.run("erase", "--text", "zeppelin", "--yes")
    assert not life.entries("reply")  # an empty plan interrupts nothing
    second = life.spawn("say", SECRET)
    wait_for(lambda: len(life.json("status")["waiting"]) == 2)
    life.run("erase", "--text", "zq7741xk", "--yes")
    second.communicate(timeout=60)
    assert first.result().stop == "interrupted"
    assert len(model.requests) == 1
    assert traces(life) == []
    assert life.say("Hello.").text == "Noted."
    life.run("verify")


@pytest.mark.both_engines
def test_a_note_goes_with_its_name_and_its_versions(life, model):
    life.write("silt/zq7741xk/桂林密码.md", "The first words of it.")
    life.say("one")
    life.write("silt/zq7741xk/桂林密码.md", "The second words of it.")
    life.write("user.md", "I am Ada.\nMy first words were few.")
    life.run("erase", "--note", "桂林密码", "--yes")
    assert traces(life) == []
    assert traces(life, "桂林") == []
    assert traces(life, "second words") == []
    assert "first words" in life.read("user.md")
    life.run("erase", "--text", "first  words", "--yes")
    assert life.read("user.md") == "I am Ada.\n"
    assert traces(life, "first words") == []
    assert "I am Ada." in life.run("context")
    life.run("verify")


def test_a_range_of_days_takes_imports_and_leaves_their_neighbours_apart(life):
    days = [
        ("2020-01-01T23:59:00", "Before."),
        ("2020-01-02T00:00:30", "我的密码是桂林山水"),
        ("2020-01-03T00:00:00", "After."),
    ]
    lines = [
        json.dumps({"id": n, "at": at, "speaker": f"Speaker{n}", "text": text}) for n, (at, text) in enumerate(days)
    ]
    life.run("import", "-", stdin="\n".join(lines).encode())
    life.write("workspace/copy.txt", days[1][1])
    assert "workspace/copy.txt" in life.fails("erase", "--since", "2020-01-02", "--until", "2 Jan 2020", "--yes")
    assert traces(life, "桂林") == ["copy.txt"]
    assert traces(life, "Speaker1") == []
    assert [(hit["text"], hit["after"]) for hit in life.lines("recall", "before", "--around", "2")] == [("Before.", [])]
    life.say("Hello.")
    life.run("verify")


def test_the_chat_asks_first_and_its_input_history_is_erased_too(life):
    with Terminal(life) as terminal:
        terminal.answer("bench", KEPT)
        terminal.answer("Noted.", SECRET)
        terminal.answer("Noted.", "/erase --text zq7741xk", times=2)
        terminal.answer("for good?", "y")
        terminal.see("Erased.")
        terminal.type(UP, " Again", ENTER)
        terminal.see(f"{KEPT} Again")
        terminal.type(CTRL_D)
        assert terminal.status() == 0
    assert traces(life) == []
    assert KEPT in life.read("device/history")


@pytest.mark.both_engines
def test_an_erase_is_finished_after_a_crash_or_a_reader(life, model):
    spread(life, model)
    resident = life.serve_until("after:erase")
    life.run("erase", "--text", "zq7741xk", "--yes")
    assert resident.wait(30) == -signal.SIGKILL
    assert traces(life) == []
    assert "There are bees." in life.run("context")
    with life.being_read():
        assert "may still lie" in life.fails("erase", "--text", "keeps bees", "--yes")
    life.run("stop")
    life.run("start")
    life.run("verify")
    assert traces(life, "keeps bees") == []


def test_a_wrong_choice_is_refused_and_changes_nothing(life):
    life.say(SECRET)
    for arguments, status, why in [
        ((), 2, "Give one of"),
        (("9", "--text", "safe"), 2, "Give one of"),
        (("--text", " a "), 2, "too short"),
        (("--text", "我"), 2, "too short"),
        (("1",), 1, "nobody's words"),
        (("99999",), 1, "does not exist"),
        (("--note", "none"), 1, "no note"),
        (("--since", "01/02/2020"), 1, "which day"),
    ]:
        assert why in life.fails("erase", *arguments, "--yes", status=status)
    assert "Nothing on the ledger" in life.attempt("erase", "--text", "zeppelin").stderr
    assert not life.entries("erase")


@pytest.mark.parametrize("seed", range(2))
def test_no_erased_canary_is_left_and_no_forgotten_one_is_sent(life, model, seed):
    """The stand-in repeats every canary that it sees, in replies, summaries and notes, and looks for more."""
    chance = random.Random(seed)
    alive = []
    hidden = set()
    erased = set()
    life.configure(model, top="[memory]\nbench_target = 4000")

    def seen(body):
        return sorted(set(re.findall(r"canary\d+x", dumped(body))))

    def dreams(body):
        said = [f"I have hidden {each} here." for each in seen(body)]
        if len(side_turn_of(body)) > 1:
            return Answer(" ".join(said) or "Talk.")
        name = f"note{chance.randrange(10**6)}"
        calls = [fact(text, note=f"{name}-{n}") for n, text in enumerate(said[-2:])]
        to = chance.choice(["silt/alpha.md", "silt/beta.md"])
        calls += [("move", {"path": arguments["path"], "to": to}) for _, arguments in calls]
        return Answer(calls=[*calls, ("read", {"path": to})])

    model.dream = dreams
    with life.connect() as line:
        for step in range(60):
            move = chance.choice(["say"] * 4 + ["look", "sleep", "note", "erase", "forget", "kill"])
            first = len(model.requests)
            if move in ("say", "look"):
                reads = [
                    ("read", {"path": path}) for path in ("silt/alpha.md", f"#{chance.randrange(1, step * 8 + 2)}")
                ]
                looks = [("recall", {"query": "hidden", "around": 1}), ("context_ls", {}), *reads]
                if move == "look":
                    model.script(Answer(calls=looks))
                model.script(Answer(" ".join(["So.", *chance.sample(alive, min(len(alive), 2))])))
                alive.append(f"canary{step}x")
                line.say(f"I have hidden {alive[-1]} here. " + "word " * chance.randint(0, 150))
            elif move == "note":
                alive.append(f"canary{step}x")
                life.write(f"silt/hand{step % 3}.md", f"By hand.\n{alive[-1]}\n")
            elif move == "sleep":
                life.attempt("sleep")
            elif move == "kill":
                life.run("start")
                life.kill()
            elif alive:
                canary = alive.pop(chance.randrange(len(alive)))
                life.run(move, "--text", canary, "--yes")
                first = len(model.requests)
                hidden.add(canary), erased.add(canary) if move == "erase" else None
                assert [each for each in erased if traces(life, each)] == []
            assert not hidden.intersection(seen(model.requests[first:]))
            assert not model.refused
    life.run("verify")
    assert erased
    assert hidden - erased
    assert life.entries("sleep")
    assert [each for each in erased if traces(life, each)] == []


@pytest.mark.parametrize(
    ("before", "said", "noted"),
    [
        ("我住在上海。\n我女儿上小学。\n", "今天我在上海送女儿去小学，也不想住院。我有糖尿病。", "我有糖尿病。"),
        ("# Family\nJane lives in Leeds.\n", "Jane came from Leeds for a family lunch. Jane is ill.", "Jane is ill."),
    ],
)
def test_only_the_lines_that_a_message_brought_go_with_it(life, model, before, said, noted):
    life.write("user.md", before)
    sleep_on(life, model, said, write("user.md", f"{before}- {noted}", quote=noted))
    life.write("user.md", life.read("user.md").replace(noted, f"{noted} So I said.") + "Later, by hand.\n")
    life.run("forget", str(life.entries("message")[1]["seq"]))
    assert life.read("user.md").split() == f"{before} Later, by hand.".split()


def test_a_line_is_traced_after_its_version_was_erased(life, model):
    life.write("user.md", "My sister is Jane.")
    sleep_on(life, model, KEPT, fact(KEPT))
    said = "My sister has lupus."
    sleep_on(life, model, said, write("silt/sister.md", f"- {KEPT}\n- Sister Jane has lupus.", quote=said))
    life.write("silt/sister.md", life.read("silt/sister.md") + "- My sister is tall.\n")
    seqs = {entry["text"]: str(entry["seq"]) for entry in life.entries("message")}
    life.run("erase", seqs[KEPT], "--yes")
    assert "lupus" in life.read("silt/sister.md")
    assert "erased" in life.run("memory", "why", "sister")
    life.run("erase", seqs[said], "--yes")
    assert life.notes() == {"sister.md": "- My sister is tall.\n"}
    assert traces(life, "lupus") == []


def test_a_late_reply_and_a_conclusion_go_and_so_can_a_written_file(life, model):
    model.script(Fault(401, "no"))
    life.fails("say", SECRET)
    seq = life.entries("message")[0]["seq"]
    model.script(Answer(calls=[("write", {"path": "workspace/code", "text": "zq7741xk"})]), Answer("So: zq7741xk."))
    life.say("Try again.")
    model.script(Answer(calls=[("context_drop", {"ids": [seq], "conclusion": "Code: zq7741xk"})]), Answer("Tidy."))
    life.say("Tidy up.")
    assert life.json("erase", str(seq), "--yes", "--with-files")["workspace"] == ["workspace/code"]
    assert traces(life) == []
    assert life.texts("reply") == ["", "Tidy."]


def test_a_text_takes_no_note_for_its_name_and_names_those_it_cannot_read(life):
    life.write("silt/homework.md", "Sums.")
    life.write("silt/grown.md", "Card 4111 1111 for work.")
    life.say("密码是桂林 山水")
    life.write("silt/grown.md", "Card 4111 1111 for work.\n" * 50_000)
    assert life.json("forget", "--text", "work", "--partial")["left"] == ["silt/grown.md", "silt/homework.md"]
    assert life.read("silt/homework.md").strip() == "Sums."
    assert "silt/grown.md" in life.fails("erase", "--text", "41111111", "--yes")
    life.run("erase", "--text", "桂林山水", "--yes")
    assert traces(life, "4111 1111") == ["grown.md"]
    life.write("silt/grown.md", "Card 4111 1111 for work.\nBees.")
    life.say("Hello.")
    assert life.read("silt/grown.md") == "Bees.\n"
    assert traces(life, "桂林") == []
    life.run("verify")
