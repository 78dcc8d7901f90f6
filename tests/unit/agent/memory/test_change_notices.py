"""The owner gets one notice for each batch, and a true count of the questions that wait."""

from samestream.core import entries as e
from samestream.i18n import current_language


def told(keeper):
    return [str(notice) for notice in keeper.notices.take()]


def test_a_turns_changes_are_told_together_when_it_ends(keeper):
    keeper.by_hand({"bees": "- Bees."})
    with keeper.turn() as changes:
        changes.add("goats", "- Goats.")
        changes.add("goats", "- Kids.")
        changes.move("bees", "hives")
        assert not keeper.notices
    assert told(keeper) == [
        f"Changed in memory (`samestream memory undo {changes.number}` takes it all back):\n"
        "silt/goats.md (new)\n+ - Goats.\n+ - Kids.\nsilt/hives.md (moved from silt/bees.md)"
    ]


def test_a_long_diff_is_left_to_the_command(keeper):
    number = keeper.note("bees", "- " + "Buzz. " * 300)
    [notice] = told(keeper)
    assert f"memory diff {number}" in notice
    assert "Buzz" not in notice


def test_changes_that_cancel_out_are_not_told(keeper):
    with keeper.turn() as changes:
        changes.add("bees", "- Bees.")
        changes.write("bees", "")
    assert told(keeper) == []


def test_changes_that_are_undone_before_they_are_told_are_not_told(keeper):
    with keeper.turn() as changes:
        changes.add("bees", "- Bees.")
        changes.add("bees", "- Wasps.")
    keeper.undo()
    assert told(keeper) == []


def test_a_sleep_is_one_line_however_many_notes_it_changes(keeper):
    with keeper.turn() as talk:
        pass
    with keeper.side_turn(talk.number, purpose="sleep") as changes:
        for number in range(120):
            changes.add(f"note{number}", "- A fact.")
    assert not keeper.notices
    keeper.append(e.Sleep(talk.number, "We talked.", "owner"), cites=[changes.number, talk.number])
    [notice] = told(keeper)
    assert "\n" not in notice
    assert "Notes changed: 120." in notice
    assert f"memory undo {changes.number}" in notice


def test_a_notice_is_put_into_the_language_of_its_reader(keeper):
    with keeper.turn() as changes:
        changes.add("bees", "- Bees.")
        changes.add("goats", "- Goats.")
    [notice] = keeper.notices.take()
    token = current_language.set("zh")
    text = str(notice)
    current_language.reset(token)
    assert "silt/bees.md（新建）" in text


def test_all_questions_that_wait_are_counted_and_no_others(keeper):
    def ask():
        return keeper.append(e.Candidate("soul.md", "", "Rhyme.", "", "wait", "policy"))

    first = ask()
    ask()
    assert "wait for you: 2." in told(keeper)[0]
    keeper.append(e.Decision(accepted=False), "owner", [first])
    ask()
    assert "wait for you: 2." in told(keeper)[0]
    keeper.append(e.Decision(accepted=False), "owner", [ask()])
    assert told(keeper) == []
