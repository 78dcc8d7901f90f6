"""Notes over time: merging, corrections, expiry, audiences and the index."""

import signal

from support.life import KEY, dumped, wait_for
from support.sleep_answers import FILLER, LEEDS, dream, fact, sleep_on, write
from support.standin import Answer


def test_three_talks_make_one_record_with_its_sources(life, model):
    path = "silt/People/Ottoline.md"
    sleep_on(life, model, LEEDS, write(path, "- Sister Ottoline lives in Leeds.", quote=LEEDS))
    bees = write(path, "- Sister Ottoline lives in Leeds.\n- Keeps bees.", quote="ottoline keeps bees")
    sleep_on(life, model, "Ottoline keeps bees.", bees)
    assert "<silt/People/Ottoline.md>\\n- Sister Ottoline lives in Leeds." in dumped(model.asides[-1])
    moved = "Ottoline has moved to York."
    sleep_on(life, model, moved, write(path, "York", old="Leeds", quote=moved))
    text = "- Sister Ottoline lives in York.\n- Keeps bees.\n"
    assert life.notes() == {"People/Ottoline.md": text}
    assert life.run("memory", "show", "ottoline") == text
    changes = life.lines("memory", "why", "ottoline")
    assert [[source["text"] for source in each["sources"]] for each in changes] == [
        [LEEDS],
        ["Ottoline keeps bees."],
        [moved],
    ]
    assert changes[0]["node"] == life.json("status")["node"]
    assert changes[0]["state_version"]["epoch"] == 1
    assert f"you: {moved}" in life.run("memory", "why", "People/Ottoline.md")
    assert "Ottoline.md" in life.run("context").partition("<silt>")[2].partition("</silt>")[0]
    assert [hit["path"] for hit in life.lines("recall", "Leeds") if hit["path"]] == []
    life.run("verify")


def test_moods_expire(life, model):
    life.write("silt/passing.md", "- Tired. (2020-01-01, until 2020-01-08)\n- Sad. (2020-01-01, until 2990-01-01)\n")
    life.say("Hello.")
    assert life.read("silt/passing.md") == "- Sad. (2020-01-01, until 2990-01-01)\n"


def test_private_notes_and_secrets_stay_from_a_session(life, model):
    life.configure(model, top='[trust]\ndefault = "session"')
    life.write("secrets.toml", f'K = "{KEY}"')
    life.write("silt/private/health.md", "My sister has gout.")
    life.write("silt/sister.md", f"Her key is {KEY}\n")
    calls = [
        ("recall", {"query": "sister health"}),
        ("read", {"path": "silt/private/health.md"}),
        ("read", {"path": "silt"}),
    ]
    life.run("start")
    calls += [("read", {"path": f"#{entry['seq']}"}) for entry in life.entries("memory_commit")]
    model.script(Answer(calls=calls))
    sleep_on(life, model, LEEDS, write("silt/sister.md", f"{LEEDS}\nHer key", old="Her key"))
    assert "gout" not in dumped(model.requests)
    assert "health.md" not in dumped(model.requests[0])
    assert life.lines("recall", "gout")[0]["path"] == "silt/private/health.md"
    assert "withheld" in life.run("log")
    assert life.files_holding(KEY).count("sister.md") == 1
    assert len(life.files_holding(KEY)) == 2
    assert LEEDS in life.read("silt/sister.md")


def test_the_index_stays_small_with_5000_notes(life, model):
    life.say("one")
    for n in range(5000):
        life.write(f"silt/folder{n % 70}/note{n}.md", f"The code of door{n} is {n}.")
    life.say("two")
    wait_for(lambda: not life.json("status")["indexing"])
    life.say("three")
    assert "5000 notes" in dumped(model.requests[2])
    assert len(dumped(model.requests[2])) - len(dumped(model.requests[0])) < 2500
    assert "5000 notes" in life.run("context")
    assert life.lines("recall", "door4321")[0]["path"] == "silt/folder51/note4321.md"


def test_a_crash_between_a_sleeps_commit_and_its_write_loses_nothing(life, model):
    life.say(FILLER, LEEDS)
    model.dream = dream(fact(LEEDS))
    resident = life.serve_until("after:memory_commit")
    life.run("sleep")
    assert resident.wait(30) == -signal.SIGKILL
    assert life.notes() == {"sister.md": f"- {LEEDS}\n"}
    assert [change["actor"] for change in life.lines("memory", "why", "sister")] == ["agent"]


def test_a_correction_replaces_one_fact_and_no_more(life, model):
    life.write("silt/n.md", "- Ada works at Acme.\n- 在华为工作\nMy doctor is Dr. Smith. He is kind.\n")
    said = ["我跳槽去了腾讯。", "My doctor is Dr. Wu."]
    calls = [
        write("silt/n.md", "腾讯", old="华为", quote=said[0]),
        write("silt/n.md", "Wu", old="Smith", quote=said[1]),
    ]
    sleep_on(life, model, said, calls)
    assert life.read("silt/n.md") == "- Ada works at Acme.\n- 在腾讯工作\nMy doctor is Dr. Wu. He is kind.\n"
    assert [entry["body"]["old"] for entry in life.entries("correction")] == ["在华为工作", "My doctor is Dr. Smith."]


def test_changes_to_one_file_that_wait_can_be_accepted_in_any_order(life, model):
    life.configure(model, top='[memory]\nreview = "ask"').write("user.md", "# Me\n\n- In Leeds.\n")
    texts = ["- In Leeds.\n- Keeps bees.", "- In Leeds.\n- Plays the oboe.", "- In Hull.", "- In York."]
    calls = [write("user.md", f"# Me\n\n{text}") for text in texts]
    model.script(Answer(calls=[("read", {"path": "user.md"})]), Answer(calls=calls))
    life.say("Some news.")
    for waiting in reversed(life.lines("memory", "review")):
        life.run("memory", "review", "--accept", str(waiting["seq"]))
    assert life.read("user.md") == "# Me\n\n- In York.\n- Plays the oboe.\n- Keeps bees.\n"
