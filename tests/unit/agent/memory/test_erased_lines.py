"""An erase takes lines by their traces, in whatever note they are, and keeps the others."""

import pytest

BEES = "- Ottoline keeps bees."
GOATS = "- Bertram sells goats."
LOAN = "- I owe Quentin 900 pounds."


@pytest.fixture
def loan(keeper):
    keeper.note("farm", BEES)
    return keeper.note("money", LOAN)


def test_a_line_goes_from_every_file_that_it_passed_through(keeper, loan):
    with keeper.side_turn() as changes:
        changes.move("money", "debts")
    with keeper.turn() as changes:
        changes.move("debts", "farm")
        changes.write("farm", f"{BEES}\n- 我欠昆廷九百英镑。", tidying=True)
    assert keeper.sources("farm")["我欠昆廷九百英镑。"] == [loan]
    keeper.erase(loan)
    assert keeper.notes() == {"farm": BEES}
    assert keeper.kinds_holding("Quentin") == []
    assert keeper.kinds_holding("昆廷") == []


def test_the_same_words_from_another_message_stay(keeper, loan):
    keeper.note("other", LOAN)
    keeper.erase(loan)
    assert keeper.notes() == {"farm": BEES, "other": LOAN}


@pytest.mark.parametrize("order", ["together", "cut first", "paste first"])
@pytest.mark.parametrize("choice", ["message", "note"])
def test_a_line_that_the_owner_cut_and_pasted_goes_too(keeper, loan, order, choice):
    keeper.note("money", GOATS)
    cut = {"money": GOATS}
    paste = {"farm": f"{BEES}\n  * {LOAN[2:]}"}
    for texts in {"together": [cut | paste], "cut first": [cut, paste], "paste first": [paste, cut]}[order]:
        keeper.by_hand(texts)
    if choice == "note":
        keeper.erase(note="money")
    else:
        keeper.erase(loan)
    assert keeper.notes()["farm"] == BEES
    assert keeper.kinds_holding("Quentin") == []


def test_traces_outlast_the_versions_that_an_erase_takes(keeper, loan):
    goats = keeper.note("goats", GOATS)
    with keeper.turn() as changes:
        changes.move("goats", "money")
    keeper.by_hand({"money": f"{GOATS}\n- By hand."})
    keeper.by_hand({"money": f"{GOATS}\n- By hand.\n- And more."})
    keeper.erase(loan)
    assert keeper.sources("money") == {GOATS[2:]: [goats], "By hand.": [], "And more.": []}
    keeper.erase(goats)
    assert keeper.notes()["money"] == "- By hand.\n- And more."
    assert keeper.kinds_holding("Bertram") == []


def test_front_matter_stays_whole_for_the_lines_that_stay(keeper):
    first = keeper.note("otto", "---\ntags: debt\n---\n# Quentin\n- Is owed money.")
    with keeper.turn() as changes:
        changes.write("otto", changes.text("otto").replace("debt", "debt\naliases: [Otto]") + f"\n{BEES}")
    keeper.erase(first)
    assert keeper.notes() == {"otto": f"---\naliases: [Otto]\n---\n{BEES}"}


@pytest.mark.parametrize(("by_hand", "notes"), [(False, {}), (True, {"money": "# Money"})])
def test_a_heading_that_is_left_alone_stays_only_if_the_owner_wrote_it(keeper, by_hand, notes):
    if by_hand:
        keeper.by_hand({"money": "# Money"})
    else:
        keeper.note("money", "# Money")
    keeper.erase(keeper.note("money", LOAN))
    assert keeper.notes() == notes


def test_a_note_that_was_merged_away_takes_its_lines_and_not_those_of_the_other(keeper, loan):
    with keeper.side_turn() as changes:
        changes.move("money", "farm")
        changes.write("farm", f"{BEES}\n- I owe Quentin 900 pounds in all.", tidying=True)
    keeper.erase(note="silt/money.md")
    assert keeper.notes() == {"farm": BEES}
    assert keeper.kinds_holding("Quentin") == []


def test_a_note_takes_the_past_of_those_that_were_merged_into_it(keeper, loan):
    with keeper.turn() as changes:
        changes.write("money", GOATS)
    with keeper.turn() as changes:
        changes.move("money", "farm")
    keeper.erase(note="farm")
    assert keeper.kinds_holding("Quentin") == []
    assert keeper.kinds_holding("farm") == []


@pytest.mark.parametrize(("name", "left"), [("farm", {"money": LOAN}), ("money", {"farm": BEES})])
def test_two_notes_whose_merge_was_undone_are_apart_again(keeper, loan, name, left):
    with keeper.turn() as changes:
        changes.move("money", "farm")
    keeper.undo()
    keeper.erase(note=name)
    assert keeper.notes() == left


def test_a_note_does_not_take_the_one_that_had_its_path_before(keeper, loan):
    with keeper.turn() as changes:
        changes.move("money", "debts")
    keeper.note("money", GOATS)
    keeper.erase(note="money")
    assert keeper.notes() == {"debts": LOAN, "farm": BEES}
    assert keeper.sources("debts") == {LOAN[2:]: [loan]}


def test_a_note_does_not_take_the_lines_of_a_template_or_a_copy_from_others(keeper):
    template = "## What went well today\n- [ ] Water the garden"
    keeper.by_hand({"monday": f"{template}\n{LOAN}", "tuesday": template})
    keeper.by_hand({"wednesday": template})
    with keeper.turn() as changes:
        changes.add("monday", BEES)
        changes.add("farm", BEES)
    keeper.erase(note="monday")
    assert keeper.notes() == {"farm": BEES, "tuesday": template, "wednesday": template}


def test_a_correction_outlasts_an_erase_of_another_line_of_its_note(keeper, loan):
    keeper.by_hand({"money": f"{LOAN}\n- The bank is in Leeds."})
    keeper.by_hand({"money": f"{LOAN}\n- The bank is in York."})
    keeper.erase(loan)
    assert keeper.corrected() == ["The bank is in Leeds."]
