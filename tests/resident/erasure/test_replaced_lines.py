"""The older lines that come back when the change that replaced them is forgotten or erased."""

import pytest

from support.actions import ask
from support.note_keeper import NoteKeeper
from support.plain_words import take_back
from support.sleep_answers import write
from support.standin import Answer

LEEDS = "- Ottoline lives in Leeds."
YORK = "- Ottoline lives in York."
BATH = "- Ottoline lives in Bath."


@pytest.fixture
def keeper(tmp_path):
    keeper = NoteKeeper(tmp_path)
    with keeper.ledger:
        yield keeper


def rewrite(keeper, text, said="Please."):
    with keeper.turn(said) as changes:
        changes.write("sister", text)
    return changes.number


@pytest.mark.parametrize("erase", [False, True])
def test_the_replaced_line_comes_back_in_its_place_with_its_sources(keeper, erase):
    first = rewrite(keeper, f"{LEEDS}\n- She sings.")
    keeper.erase(rewrite(keeper, f"{YORK}\n- She sings."), erase=erase)
    assert keeper.notes() == {"sister": f"{LEEDS}\n- She sings."}
    assert keeper.sources("sister")[LEEDS[2:]] == [first]
    keeper.erase(first)
    assert keeper.kinds_holding("Leeds") == []


def test_changes_are_taken_back_one_after_another(keeper):
    _, second, third = (rewrite(keeper, line) for line in (LEEDS, YORK, BATH))
    keeper.erase(third, erase=False)
    assert keeper.notes() == {"sister": YORK}
    keeper.erase(second)
    assert keeper.notes() == {"sister": LEEDS}


def test_a_line_that_a_later_message_made_untrue_stays_away(keeper):
    _, second, _ = (rewrite(keeper, line) for line in (LEEDS, YORK, BATH))
    keeper.erase(second)
    assert keeper.notes() == {}


def test_a_line_that_was_forgotten_stays_away(keeper):
    rewrite(keeper, LEEDS)
    second = rewrite(keeper, "- 她搬到了约克。")
    keeper.erase(text="Leeds", erase=False)
    keeper.erase(second, erase=False)
    assert keeper.notes() == {}


def test_a_private_line_does_not_come_back_in_a_wider_note(keeper):
    keeper.note("private/sister", LEEDS)
    with keeper.turn() as changes:
        changes.write("private/sister", YORK)
    keeper.by_hand({"private/sister": None, "sister": YORK})
    keeper.erase(changes.number)
    assert keeper.notes() == {}


def test_an_erase_of_forgotten_words_leaves_the_line_that_came_back(keeper):
    rewrite(keeper, LEEDS)
    rewrite(keeper, YORK, said="She moved to York.")
    keeper.erase(text="York", erase=False)
    keeper.erase(text="York")
    assert keeper.notes() == {"sister": LEEDS}
    assert keeper.kinds_holding("York") == []


def test_off_the_record_gives_back_the_owners_line_and_names_the_file(life, model):
    line = "- Works at Acme since 2019 as a welder."
    life.write("silt/job.md", f"# Job\n{line}\n- Boss is Tom.\n")
    change = write("silt/job.md", f"{line} Quitting in May.", old=line, quote="Quitting in May")
    calls = [("read", {"path": "silt/job.md"}), change, take_back("off_record")]
    model.script(*(Answer(calls=[call]) for call in calls), Answer("I see."))
    assert "Files changed: silt/job.md" in life.attempt("say", "Off the record: Quitting in May.").stderr
    life.run("trust", "set", "default")
    life.say("Hello.")
    assert life.read("silt/job.md") == f"# Job\n{line}\n- Boss is Tom.\n"
    assert life.files_holding("Quitting") == []


@pytest.mark.parametrize("point", ["after:reply", "before:forget"])
def test_forget_that_gives_back_the_older_line_through_a_crash_and_can_be_undone(life, model, point):
    ask(life, model, write("silt/sister.md", LEEDS, quote="She is in Leeds"), text="She is in Leeds.")
    ask(life, model, write("silt/sister.md", YORK, old=LEEDS, quote="She moved"), text="She moved to York.")
    resident = life.serve_until(point)
    model.script(Answer(calls=[take_back("forget", last=1)]), Answer("Done."))
    life.attempt("say", "Wrong person. Forget that.")
    resident.wait(30)
    life.say("Hello.")
    assert life.read("silt/sister.md").strip() == LEEDS
    life.run("forget", "--undo")
    assert life.read("silt/sister.md").strip() == YORK
