"""A batch of changes is shown together and taken back together."""

import pytest

from samestream.core import entries as e
from samestream.errors import SamestreamError

BEES = "- Ottoline keeps bees."
GOATS = "- Bertram sells goats."
OBOE = "- I play the oboe."


def refusal(keeper, name=""):
    """Return the code with which an undo is refused, having checked that it changed nothing."""
    notes = keeper.notes()
    head = keeper.ledger.head.seq
    with pytest.raises(SamestreamError) as caught:
        keeper.undo(name)
    assert keeper.notes() == notes
    assert keeper.ledger.head.seq == head
    return caught.value.code


def reorganise(changes):
    changes.move("bees", "farm/hives")
    changes.move("goats", "farm/hives")
    changes.write("oboe", "")
    changes.add("new", "- Something new.")


@pytest.fixture
def sources(keeper):
    keeper.by_hand({"index": "See [[bees]] and [[goats]]."})
    return [keeper.note("bees", BEES), keeper.note("goats", GOATS), keeper.note("oboe", OBOE)]


@pytest.mark.parametrize("batch", ["turn", "side_turn"])
def test_moves_merges_deletions_and_links_are_undone_and_redone_together(keeper, sources, batch):
    before = keeper.notes()
    with getattr(keeper, batch)() as changes:
        reorganise(changes)
    after = keeper.notes()
    assert {change.path: change.kind for change in keeper.diff().changes} == {
        "silt/farm/hives.md": "moved",
        "silt/goats.md": "merged",
        "silt/index.md": "edited",
        "silt/oboe.md": "deleted",
        "silt/new.md": "created",
    }

    undone = keeper.undo()
    assert keeper.notes() == before
    assert [list(keeper.sources(name).values()) for name in ("bees", "goats", "oboe")] == [[[seq]] for seq in sources]
    assert not (keeper.home.silt / "farm").exists()
    assert keeper.corrected() == ["I play the oboe.", "Something new."]
    assert keeper.diff(changes.number).undone
    assert refusal(keeper, changes.number) == "request.undone"
    assert keeper.diff().number == sources[-1]

    keeper.undo(undone.body.batch)
    assert keeper.notes() == after
    assert keeper.diff().number == changes.number


def test_later_changes_are_kept_wherever_the_note_has_gone(keeper):
    keeper.by_hand({"farm": f"# Farm\n\n{GOATS}\n- Hens."})
    with keeper.turn() as changes:
        changes.write("farm", f"# Farm\n\n- Hens.\n{BEES}")
    keeper.by_hand({"farm": None, "old/farm": keeper.notes()["farm"] + "\n- Ducks."})
    keeper.undo(changes.number)
    assert keeper.notes() == {"old/farm": f"# Farm\n\n{GOATS}\n- Hens.\n- Ducks."}


def test_a_line_that_the_owner_has_struck_is_no_obstacle(keeper):
    with keeper.turn() as changes:
        changes.write("farm", f"{BEES}\n{GOATS}")
    keeper.by_hand({"farm": BEES})
    keeper.undo()
    assert keeper.notes() == {}


def test_nothing_is_undone_if_one_line_has_changed_again(keeper):
    with keeper.side_turn() as changes:
        changes.add("bees", BEES)
        changes.add("goats", GOATS)
    keeper.by_hand({"bees": "- Ottoline keeps wasps."})
    assert refusal(keeper) == "request.changed_since"


def test_a_note_is_not_moved_back_onto_another(keeper, sources):
    with keeper.turn() as changes:
        changes.move("bees", "hives")
    keeper.by_hand({"bees": "Another note."})
    assert refusal(keeper, changes.number) == "request.place_taken"


@pytest.mark.parametrize("batch", ["turn", "side_turn"])
def test_a_note_that_another_has_replaced_comes_back(keeper, sources, batch):
    before = keeper.notes()
    with getattr(keeper, batch)() as changes:
        changes.write("goats", "")
        changes.move("oboe", "goats")
    keeper.undo()
    assert keeper.notes() == before
    assert keeper.sources("goats") == {GOATS[2:]: [sources[1]]}


@pytest.mark.parametrize("name", ["hives", "silt/bees.md"])
def test_a_move_by_hand_is_undone_by_either_path(keeper, sources, name):
    before = keeper.notes()
    keeper.by_hand({"bees": None, "hives": BEES})
    keeper.by_hand({"index": "See [[hives]] and [[goats]]."})
    keeper.undo(name)
    assert keeper.notes() == before
    assert keeper.corrected() == ["See [[bees]] and [[goats]]."]


def test_one_change_of_a_batch_is_undone_alone_and_then_the_rest(keeper, sources):
    before = keeper.notes()
    with keeper.side_turn() as changes:
        changes.move("bees", "hives")
        changes.add("goats", "- And sheep.")
    keeper.undo("hives")
    assert keeper.notes() == before | {"goats": f"{GOATS}\n- And sheep."}
    keeper.undo()
    assert keeper.notes() == before


def test_a_path_means_that_note_though_it_is_deleted_and_has_a_namesake(keeper):
    keeper.by_hand({"plan": "Mine.", "work/plan": "Theirs."})
    keeper.by_hand({"work/plan": "Theirs, edited."})
    keeper.by_hand({"plan": None})
    keeper.undo("silt/plan.md")
    assert keeper.notes() == {"plan": "Mine.", "work/plan": "Theirs, edited."}


def test_undoing_a_rewording_corrects_nothing(keeper, sources):
    with keeper.side_turn() as changes:
        changes.write("bees", "- 奥托琳养蜂。", tidying=True)
    keeper.undo()
    assert keeper.corrected() == []


@pytest.mark.parametrize(("erase", "code"), [(True, "request.no_change"), (False, "request.forgotten")])
def test_an_undo_brings_back_nothing_that_has_been_erased_or_forgotten(keeper, sources, erase, code):
    with keeper.turn() as changes:
        changes.write("bees", "")
    keeper.erase(sources[0], erase=erase)
    assert refusal(keeper, changes.number) == code


def test_a_merge_is_not_half_undone_after_an_erase_in_its_target(keeper, sources):
    with keeper.turn() as changes:
        changes.move("goats", "bees")
    keeper.erase(sources[0])
    assert refusal(keeper, changes.number) == "request.erased"


@pytest.mark.parametrize("name", ["", "#1", "999999", "#" + "9" * 17])
def test_a_number_of_no_batch_is_refused(keeper, name):
    keeper.append(e.Message("Hello.", "Mon 12:00", "line", "key"), "owner")
    assert refusal(keeper, name) == "request.no_change"


def test_an_undone_move_leaves_a_link_that_never_meant_the_note(keeper):
    keeper.by_hand({"older": "See [[hives]]."})
    with keeper.turn() as changes:
        changes.add("bees", "- Two colonies.")
    with keeper.turn() as changes:
        changes.move("bees", "hives")
    keeper.by_hand({"newer": "See [[hives]]."})
    keeper.undo(changes.number)
    assert keeper.notes()["older"].strip() == "See [[hives]]."
    assert keeper.notes()["newer"].strip() == "See [[bees]]."
