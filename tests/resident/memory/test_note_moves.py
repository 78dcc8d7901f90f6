"""The owner renames and moves notes, and a note is known by its path."""

import pytest

from support.life import KEY, dumped


def write_notes(life, notes):
    for name, text in notes.items():
        life.write(f"silt/{name}", text)


def test_a_move_mends_links_and_keeps_versions_and_format(life):
    write_notes(life, {"Ada.md": b"She knows [Bo](Bo.md).\r\nShe counts.\r\n", "Bo.md": "He met [[ada|her]].\n"})
    life.write("user.md", "My friend is [[Ada]].\n")
    told = life.run("memory", "move", "ada", "people/艾达")

    assert "silt/Ada.md is now silt/people/艾达.md" in told
    assert "silt/Bo.md, user.md" in told
    assert (life.path / "silt/people/艾达.md").read_bytes() == b"She knows [Bo](../Bo.md).\r\nShe counts.\r\n"
    assert life.notes().keys() == {"Bo.md", "people/艾达.md"}
    assert life.read("silt/Bo.md") == "He met [[艾达|her]].\n"
    assert life.read("user.md") == "My friend is [[艾达]].\n"
    versions = life.run("memory", "why", "艾达")
    assert "silt/Ada.md" in versions
    assert life.entries("correction") == []
    life.run("verify")


def test_a_moved_note_and_a_mended_one_keep_their_byte_order_marks(life):
    write_notes(life, {"Ada.md": "\ufeffShe counts.\r\n", "Bo.md": "\ufeffHe met [[Ada]].\n"})
    life.run("memory", "move", "Ada", "Lovelace")
    assert (life.path / "silt/Lovelace.md").read_bytes() == "\ufeffShe counts.\r\n".encode()
    assert (life.path / "silt/Bo.md").read_bytes() == "\ufeffHe met [[Lovelace]].\n".encode()


def test_a_move_and_its_mended_links_are_undone_together(life):
    notes = {"people/Ada.md": "She knows [Bo](../Bo.md).\n", "Bo.md": "He met [[Ada]].\n"}
    write_notes(life, notes)
    moved = life.json("memory", "move", "Ada", "silt/Lovelace")
    assert not (life.path / "silt/people").exists()
    life.run("memory", "undo", str(moved["seq"]))
    assert life.notes() == notes


def test_a_mended_line_keeps_its_source(life):
    write_notes(life, {"Ada.md": "A.\n", "Bo.md": "[[Ada]]\n"})
    written = life.json("memory", "show", "Bo")["seq"]
    life.run("memory", "move", "Ada", "Lovelace")
    traces = life.entries("memory_commit")[-1]["body"]["traces"]
    assert [trace["sources"] for trace in traces] == [[written]]


def test_a_move_into_and_out_of_the_private_folder_says_so(life, model):
    write_notes(life, {"loan.md": "It is large.\n", "plan.md": "See [[loan]].\n"})
    assert "It is private now" in life.run("memory", "move", "loan", "private/wombat")
    life.say("Hello.")
    assert life.read("silt/plan.md") == "See [[loan]].\n"
    assert "wombat" not in dumped(model.requests[-1])

    assert life.json("memory", "move", "wombat", "debt")["path"] == "silt/private/debt.md"
    assert "no longer private" in life.run("memory", "move", "debt", "silt/")
    assert life.json("memory", "show", "debt")["audience"] == "owner"


def test_a_rename_of_letter_case_alone_keeps_the_note(life):
    write_notes(life, {"ada.md": "She counts.\n"})
    life.run("memory", "move", "ada", "Ada")
    assert life.notes() == {"Ada.md": "She counts.\n"}
    assert life.json("memory", "show", "ada")["path"] == "silt/Ada.md"


def test_a_move_that_cannot_be_made_changes_nothing(life):
    life.write("secrets.toml", f'OPENAI_API_KEY = "{KEY}"')
    notes = {"a.md": "A.\n", "b.md": "B.\n"}
    write_notes(life, notes)
    refusals = {
        ("a", "B"): "silt/b.md is there already",
        ("a", "a"): "already",
        ("a", "C# tips"): "A link cannot name",
        ("a", "../soul"): "A note's path",
        ("a", "b.md/c"): "A note's path",
        ("a", "x" * 300): "A note's path",
        ("a", ""): "A note's path",
        ("a", KEY): "A note's path",
        ("soul.md", "c"): "not a note",
        ("nothing", "c"): "There is no note",
    }
    for arguments, reason in refusals.items():
        assert reason in life.fails("memory", "move", *arguments)
    assert life.notes() == notes


@pytest.mark.parametrize("name", ["silt/ada.md", "ada"])
def test_undo_on_a_deleted_note_leaves_its_namesake_alone(life, name):
    write_notes(life, {"ada.md": "One.\n", "people/ada.md": "Two.\n"})
    life.run("memory", "list")
    life.write("silt/people/ada.md", "Two, changed.\n")
    (life.path / "silt/ada.md").unlink()
    assert "There is no note" in life.fails("memory", "show", "silt/ada.md")
    life.run("memory", "undo", name)
    assert life.notes() == {"ada.md": "One.\n", "people/ada.md": "Two, changed.\n"}
