"""An erase takes what was shown and no more, and succeeds only when all of it is gone."""

import json
from itertools import count

import pytest

from samestream.agent.erasure.plan_walk import PlanWalk
from samestream.client.connection import Connection
from samestream.core.erasure.plan import ErasurePlan
from samestream.home.folder import Home
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from support.erasure_plans import planned
from support.life import dumped, wait_for
from support.sleep_answers import FILLER, dream, fact
from support.standin import Answer
from support.terminal import Terminal

LOAN = "The loan from Brindle is due in March."
CHOIR = "My choir sings in Ghent in March."


def remove(life, **request):
    with Connection(Home(life.path)) as connection:
        return connection.call("POST", "/v1/removals", dict, request)


def slept_on_both(life, model):
    life.say(LOAN, CHOIR, *[FILLER] * 3)
    model.dream = dream(summary="The owner has debts. The owner is a chorister abroad.")
    life.run("sleep")
    return str(life.entries("message")[0]["seq"])


@pytest.mark.both_engines
def test_a_summary_is_written_again_from_the_talk_that_stays(life, model):
    seq = slept_on_both(life, model)
    life.run("erase", seq, "--yes")
    assert life.files_holding("has debts") == []
    life.kill()
    model.completion = Answer("The owner sings in Ghent.")
    life.say("And now?", "Still there?")
    [asked] = model.completions
    assert CHOIR in dumped(asked)
    assert "Brindle" not in dumped(asked)
    assert "The owner sings in Ghent." in dumped(model.requests[-1])

    life.run("erase", str(life.entries("message")[1]["seq"]), "--yes")
    assert life.files_holding("Ghent") == []
    life.run("verify")


def test_the_undo_of_a_forget_brings_back_the_talk_the_summary_and_a_reminder(life, model):
    slept_on_both(life, model)
    life.say("Brindle rang at noon.")
    life.run("jobs", "add", "--at", "in 30d", "Pay Brindle")
    [job] = life.lines("jobs")
    life.run("forget", "--text", "brindle")
    model.completion = Answer("The owner sings in Ghent.")
    life.say("Hello.")
    assert "debts" not in dumped(model.requests[-1])
    assert not life.lines("jobs")

    life.run("forget", "--undo")
    life.say("And now?")
    assert "Brindle rang at noon." in dumped(model.requests[-1])
    assert "The owner has debts." in dumped(model.requests[-1])
    assert [(each["text"], each["next_at"]) for each in life.lines("jobs")] == [(job["text"], job["next_at"])]
    life.run("erase", "--text", "brindle", "--yes")
    assert life.files_holding("Brindle") + life.files_holding("has debts") == []
    life.run("verify")


def test_an_undo_brings_back_no_line_that_another_forget_covers_and_tells_of_an_erase(life):
    life.write("silt/a.md", "- Annika met Brindle.\n- Tax is due.\n- Rent is paid.\n")
    life.run("forget", "--text", "Annika")
    life.run("forget", "--text", "Brindle")
    first, second = (str(entry["seq"]) for entry in life.entries("forget"))
    assert f"--undo {second}" in life.fails("forget", "--undo", first)
    assert "Brindle" not in life.read("silt/a.md")
    life.run("forget", "--undo", second)
    life.run("erase", "--text", "tax", "--yes")
    assert "a part of it for good" in life.attempt("forget", "--undo").stderr


def test_a_plan_that_has_changed_is_shown_again_and_earlier_requests_stay_exact(life):
    life.say("The annual fair is on.", "Ann has my key.")
    shown = remove(life, erase=True, text="Ann")
    assert shown["kinds"] == {"message": 1, "reply": 1}
    assert remove(life, text="Ann", partial=True)["kinds"]["message"] == 2
    life.say("Ann rang.")
    changed = remove(life, erase=True, text="Ann", confirm=True, plan=shown["plan"])
    assert not changed["done"]
    assert not life.entries("erase")
    assert remove(life, erase=True, text="Ann", confirm=True, plan=changed["plan"])["done"]
    assert life.texts("message") == ["The annual fair is on.", "", ""]
    assert life.json("context", "--at", str(life.entries("reply")[0]["seq"]))["exact"]


def test_at_a_terminal_a_forget_asks_and_an_erase_offers_the_workspaces_files(life):
    life.say(LOAN)
    life.write("workspace/letter.txt", "Dear Brindle,")
    life.write("workspace/Brindle/sums.txt", "300")
    life.write("workspace/other.txt", "Brindled cows.")
    with Terminal(life, "forget", "--text", "Brindle") as terminal:
        terminal.answer("Forget all this?", "n")
        assert terminal.status() == 1
    assert not life.entries("forget")
    with Terminal(life, "erase", "--text", "Brindle") as terminal:
        terminal.answer("for good?", "y")
        terminal.answer("Also delete", "y")
        assert terminal.status() == 0
    assert [path.name for path in (life.path / "workspace").glob("*.txt")] == ["other.txt"]
    assert not (life.path / "workspace/Brindle").exists()


def test_an_erase_fails_while_the_vault_is_away_and_finishes_when_it_is_back(life, model, tmp_path):
    vault = tmp_path / "disk/vault"
    vault.mkdir(parents=True)
    (vault / "money.md").write_text(f"- {LOAN}\n- Rent is paid.\n")
    (vault / "Brindle.md").write_text("Brindle is a bank.\n")
    (life.path / "silt").symlink_to(vault)
    life.say(LOAN)
    wait_for(lambda: len(life.lines("recall", "rent bank")) == 2)
    away = (tmp_path / "disk").rename(tmp_path / "away")

    failed = life.attempt("erase", "--text", "Brindle", "--yes", "--json")
    assert failed.returncode == 1
    assert "silt/money.md" in json.loads(failed.stdout)["left"]
    assert life.files_holding("Brindle") == []
    life.kill()
    (away / "vault/money.md").write_text(f"- {LOAN}\n- Rent is paid.\n- Written meanwhile.\n")
    away.rename(tmp_path / "disk")
    life.say("Hello.")
    assert {path.name: path.read_text() for path in vault.glob("*.md")} == {
        "money.md": "- Rent is paid.\n- Written meanwhile.\n"
    }
    assert life.files_holding("Brindle") == []
    life.run("erase", "--text", "Brindle", "--yes")
    life.run("verify")


@pytest.mark.sqlite_only
def test_a_plan_leaves_out_the_turns_that_cannot_matter_and_takes_what_reading_all_would(life, model):
    model.dream = dream(fact(LOAN, note="money"), summary=LOAN)
    life.say(LOAN, *[FILLER] * 3)
    life.run("sleep")
    model.dream = dream()
    life.say(*[FILLER] * 3)
    life.run("sleep")
    imported = [{"id": n, "at": "2020-01-01T00:00:00", "speaker": "Bo", "text": f"Line {n}."} for n in range(600)]
    life.run("import", "-", stdin="\n".join(map(json.dumps, imported)).encode())
    life.say(*["Well."] * 10)
    model.script(Answer(calls=[("recall", {"query": "loan"})]), Answer("It is from Brindle."))
    life.say("Whose loan is it?")
    life.write("silt/pasted.md", life.read("silt/money.md"))
    life.say("Good night.")
    life.run("stop")

    with Ledger(SQLite(life.path / "ledger.db", writable=False)) as ledger:
        everything = ledger.after(0, limit=ledger.head.seq)
        told = next(entry.seq for entry in everything if entry.kind == "message")
        for seq in (told, ledger.head.seq // 2):
            walked, looks = walked_plan(ledger, seq)
            assert walked.gone == planned(everything, seq).gone
            assert looks < ledger.head.seq / 4
        assert len(walked_plan(ledger, told)[0].struck) == 2


def walked_plan(ledger, seq):
    """Return the plan for an entry, and how many entries were looked at."""
    plan = ErasurePlan(lambda entry: entry.seq == seq, ledger.get_many)
    looks = count()
    PlanWalk(ledger, plan, {seq}, looks.__next__).run()
    return plan, next(looks)
