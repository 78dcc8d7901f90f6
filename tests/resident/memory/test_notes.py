"""Notes over time: merging, corrections, expiry, audiences and the index."""

import signal

import pytest

from support.life import KEY, dumped
from support.sleep_answers import FILLER, LEEDS, dream, fact, sleep_on, today, verdicts
from support.standin import Answer


def test_three_talks_make_one_record_with_dated_corrections_and_sources(life, model):
    told = sleep_on(life, model, LEEDS, fact(LEEDS, "Sister Ottoline lives in Leeds.", "People/Ottoline"))
    assert "+ - Sister Ottoline lives in Leeds." in told
    sleep_on(
        life, model, "Ottoline keeps bees.", fact("ottoline keeps bees", "Ottoline keeps bees.", "family/ottoline.md")
    )
    assert "<silt/People/Ottoline.md>\\n- Sister Ottoline lives in Leeds." in dumped(model.asides[-1])
    moved = "Ottoline has moved to York."
    sleep_on(life, model, moved, fact(moved, note="other", replaces="Sister Ottoline lives in Leeds."))
    text = f"- {moved} (changed {today()})\n- Ottoline keeps bees. ({today()})\n"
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
    assert "<silt>\nsilt/People/Ottoline.md\n</silt>" in life.run("context")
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
    sleep_on(life, model, LEEDS, fact(LEEDS))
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
    assert len(dumped(model.requests[1])) - len(dumped(model.requests[0])) < 2000
    assert "5000 notes" in life.run("context")
    assert life.lines("recall", "door4321")[0]["path"] == "silt/folder51/note4321.md"


def test_a_crash_between_a_sleeps_commit_and_its_write_loses_nothing(life, model):
    life.say(FILLER, LEEDS)
    model.dream = dream(fact(LEEDS))
    resident = life.serve_until("after:memory_commit")
    life.run("sleep")
    assert resident.wait(30) == -signal.SIGKILL
    assert life.notes() == {"sister.md": f"- {LEEDS} ({today()})\n"}
    assert [change["actor"] for change in life.lines("memory", "why", "sister")] == ["agent"]


def test_a_correction_replaces_one_fact_and_no_more(life, model):
    lines = [
        "- Ada works at Acme on Mondays", "- Ada works at Acme", "- Drives a Honda. (2020-01-01)",
        "- 在华为工作 (2020-01-01)", "My doctor is Dr. Smith.",
        "- Otto lives in Leeds, is allergic to nuts, phone 555", "- Hates jazz",
    ]  # fmt: skip
    life.write("silt/n.md", "\n".join(lines))
    said = [
        "Ada works at Globex.",
        "I bought a Tesla.",
        "我跳槽去了腾讯。",
        "My doctor is Dr. Wu.",
        "Otto lives in York.",
        "I keep bees.",
    ]
    sleep_on(life, model, said, *[fact(new, note="n", replaces=old) for new, old in zip(said, lines[1:], strict=True)])
    bullets = ["- ", "- ", "- ", ""]
    corrected = [f"{bullet}{new} (changed {today()})" for bullet, new in zip(bullets, said[:4], strict=True)]
    assert life.read("silt/n.md").splitlines() == [lines[0], *corrected, *lines[5:]]
    assert verdicts(life)[4:] == [("wait", "removes")] * 2


@pytest.mark.parametrize("first", ["--accept", "--reject"])
def test_a_fact_that_still_waits_can_be_corrected(life, model, first):
    life.configure(model, top='[memory]\nreview = "ask"')
    york = "Ottoline has moved to York."
    sleep_on(life, model, [LEEDS, york], fact(LEEDS), fact(york, replaces=LEEDS))
    for option, each in zip((first, "--accept"), life.lines("memory", "review"), strict=True):
        life.run("memory", "review", option, str(each["seq"]))
    assert life.notes() == {"sister.md": f"- {york} (changed {today()})\n"}
