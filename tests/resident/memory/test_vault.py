"""A large vault is indexed while the agent answers, and a model is told only of the notes that it has in view."""

import signal
import time

import pytest

from support.life import dumped, extends, wait_for
from support.paths import PROGRAMS
from support.sleep_answers import FILLER, LEEDS, dream, fact, sleep_on, write
from support.standin import Answer

DIARY = "# Diary\n\nA quiet week.\n"


def fill(life, count):
    for number in range(count):
        life.write(f"silt/vault/f{number % 9}/n{number}.md", f"Note {number} is about zebra{number}.\n")


def ask(life, model, *calls, said="Look."):
    """Have the model make these calls, and return the results."""
    model.script(Answer(calls=list(calls)))
    life.say(said)
    return [row["content"] for row in model.requests[-1]["messages"] if row["role"] == "tool"][-len(calls) :]


def next_request(life, model):
    life.say("And now?")
    return dumped(model.requests[-1])


@pytest.fixture
def indexing(life):
    """Give a home whose resident has found 6,000 notes, and indexes them only for whoever waits."""
    fill(life, 6000)
    resident = life.serve_with(str(PROGRAMS / "unhurried_resident.py"))
    yield life
    life.end()
    resident.wait()


def test_the_agent_answers_while_it_indexes_and_says_what_is_incomplete(indexing, model):
    life = indexing
    recalled, read = ask(life, model, ("recall", {"query": "zebra5999"}), ("read", {"path": "silt/vault/f8/n5993.md"}))
    assert "still being indexed" in recalled
    assert "zebra5993" in read
    assert life.json("status")["indexing"] > 5000
    assert "notes to go" in life.run("status")

    found = life.attempt("recall", "zebra5993")
    assert "n5993.md" in found.stdout
    assert "not yet indexed" in found.stderr
    assert "not yet indexed" in life.attempt("memory", "list").stderr
    assert "zebra5984" in life.run("memory", "show", "n5984")
    assert "not yet indexed" in life.fails("memory", "move", "n5984", "other")

    (refusal,) = ask(life, model, write("silt/vault/f8/n5975.md", "I keep bees.", quote="bees"), said="I keep bees.")
    assert "Read it" in refusal
    assert "zebra5975" in life.read("silt/vault/f8/n5975.md")


def test_an_erase_waits_for_the_notes_that_are_not_yet_indexed(indexing):
    life = indexing
    life.run("erase", "--text", "zebra5993", "--yes")
    assert life.files_holding("zebra5993") == []
    assert life.json("status")["indexing"] is None


@pytest.mark.both_engines
def test_a_vault_is_indexed_unasked_and_stays_off_the_bench(life, model):
    sleep_on(life, model, LEEDS, fact(LEEDS))
    life.run("stop")
    fill(life, 2600)
    life.say("Hello.")
    wait_for(lambda: life.json("status")["indexing"] is None)
    request = next_request(life, model)
    assert "2601 notes" in request
    assert "silt/: sister.md" in request
    assert "The owner edited" not in request
    assert "zebra" not in request

    life.write("silt/vault/f0/n0.md", "An okapi.")
    (recalled,) = ask(life, model, ("recall", {"query": "okapi"}))
    assert recalled.startswith("silt/vault/f0/n0.md")
    assert extends(model.requests[-1], model.requests[-3])

    seq = life.json("status")["seq"]
    time.sleep(1)
    assert life.json("status")["seq"] == seq
    life.run("verify")


def test_only_the_name_is_told_of_a_note_that_is_not_in_view(life, model):
    life.write("silt/diary.md", DIARY + "The old secret.\n")
    life.say("Hello.")
    for line in ("The biopsy is on Thursday.", "The biopsy is on Friday."):
        life.write("silt/diary.md", DIARY + line)
        life.write("silt/new.md", line)
        request = next_request(life, model)
        assert "biopsy" not in request
        assert "old secret" not in request
        assert request.count("[The owner edited silt/diary.md.]") == 1


@pytest.mark.parametrize(
    "call", [("read", {"path": "silt/diary.md"}), ("recall", {"query": "quiet week"})], ids=["read", "recall"]
)
def test_the_text_is_told_for_as_long_as_a_lookup_has_the_note_in_view(life, model, call):
    life.write("silt/diary.md", DIARY)
    ask(life, model, call, said=FILLER)
    for day in ("Monday", "Tuesday"):
        life.write("silt/diary.md", life.read("silt/diary.md") + f"Bees on {day}.\n")
        assert f"Added: Bees on {day}." in next_request(life, model)

    model.dream = dream()
    life.run("sleep")
    life.write("silt/diary.md", f"{DIARY}The biopsy is on Thursday.")
    assert "biopsy" not in next_request(life, model)


def test_the_text_is_told_of_a_note_that_the_agent_wrote_in_this_talk(life, model):
    ask(life, model, fact(LEEDS), said=LEEDS)
    fill(life, 30)  # This brings a new head, which takes the agent's own delta off the bench.
    assert "You edited" not in next_request(life, model)
    life.write("silt/sister.md", life.read("silt/sister.md") + "- She keeps bees.\n")
    assert "Added: - She keeps bees." in next_request(life, model)


def test_a_forget_is_refused_and_an_erase_is_not_complete_while_the_vault_is_unplugged(life, tmp_path):
    vault = tmp_path / "vault"
    vault.mkdir()
    (vault / "money.md").write_text("- The safe opens with tumbler.\n")
    (life.path / "silt").symlink_to(vault)
    life.say("Hello.")
    vault.rename(tmp_path / "unplugged")
    assert "Cannot use" in life.fails("forget", "--text", "tumbler")
    assert "silt/money.md" in life.fails("erase", "--note", "money", "--yes")
    assert "not complete" in life.fails("erase", "--text", "tumbler", "--yes")
    (tmp_path / "unplugged").rename(vault)
    life.run("erase", "--text", "tumbler", "--yes")
    assert list(vault.glob("*.md")) == []


@pytest.mark.parametrize("edit", [None, "The owner's own words.\n"])
def test_every_file_of_a_commit_is_written_after_a_kill(life, model, edit):
    life.write("silt/ada.md", "Ada keeps bees.\n")
    life.write("silt/hives.md", "See [[ada]].\n")
    life.write("silt/honey.md", "From [[ada]].\n")
    life.say("Hello.")
    resident = life.serve_until("after:memory_commit")
    life.attempt("memory", "move", "ada", "people/lovelace")
    assert resident.wait(60) == -signal.SIGKILL
    life.run("stop")
    if edit:
        life.write("silt/hives.md", edit)
    life.say("Again.")
    assert life.notes() == {
        "hives.md": edit or "See [[lovelace]].\n",
        "honey.md": "From [[lovelace]].\n",
        "people/lovelace.md": "Ada keeps bees.\n",
    }
    assert len(life.lines("memory", "why", "honey")) == 2
    life.run("verify")


def test_a_sleep_names_the_owners_notes_and_quotes_only_the_agents_lines(life, model):
    ask(life, model, fact(LEEDS), said=LEEDS)
    life.write("silt/diary.md", "My sister in Leeds had a biopsy.\n")
    model.dream = dream()
    life.say(FILLER)
    life.run("sleep")
    life.write("silt/sister.md", life.read("silt/sister.md") + "- My sister has a biopsy scar.\n")
    life.say(f"Is my sister well in Leeds? {FILLER}")
    life.run("sleep")
    question = model.asides[-1]["messages"][-1]["content"]
    assert "<silt/diary.md>" in question
    assert LEEDS in question
    assert "My sister in Leeds had" not in dumped(model.requests)


def test_a_move_and_its_mended_links_tell_nothing_that_the_owner_typed(life, model):
    life.write("silt/ada.md", "Ada had a biopsy.\n")
    life.write("silt/bo.md", "Bo had a biopsy.\n")
    life.write("silt/diary.md", "I drove [[ada]] to her biopsy.\n")
    moves = [("move", {"path": f"silt/{name}.md", "to": "silt/friends.md"}) for name in ("ada", "bo")]
    ask(life, model, *moves, said="Put Ada and Bo in one note.")
    assert life.read("silt/diary.md") == "I drove [[friends]] to her biopsy.\n"
    for path in ("silt/diary.md", "silt/friends.md"):
        life.write(path, life.read(path) + "The biopsy was clear.\n")
    assert "biopsy" not in next_request(life, model)


def test_a_cloud_model_without_tools_is_not_given_the_owners_notes_unasked(life, model):
    ask(life, model, fact(LEEDS), said=LEEDS)
    life.write("silt/diary.md", "My sister in Leeds had a biopsy.\n")
    life.configure(model, tools=False, local=False)
    life.say("Where is my sister in Leeds?", trust="session")
    assert LEEDS in dumped(model.requests[-1])
    assert "biopsy" not in dumped(model.requests)
