"""Recall: what a query finds in the history."""

from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samestream
from support.history_files import HISTORY, bring, jsonl
from support.standin import Answer


@pytest.mark.both_engines
def test_words_are_found_in_english_chinese_and_a_mix(life, model):
    assert "imported: 7." in bring(life, jsonl())
    best = {
        "桂林": 4, "雨": 4, "nginx": 4, "\uff2eGINX": 4, "桂花": 5, "painting": 2, "CAFE": 2, "🦦": 2,
        "to be or not": 6,
        "What did Bo buy?": 3, "What did Ada buy?": 2, "Where did Bo go on holiday?": 1, "bought on 4 May 2023": 2,
        "bought in June": 3, "2月2日我说了什么": 4,
    }  # fmt: skip
    with life.connect() as line:
        assert {query: line.recall(query)[0].source_id for query in best} == {q: f"m{n}" for q, n in best.items()}
        assert line.recall("zeppelin") == []
        assert len(line.recall("bought", k=1)) == 1
    [hit] = life.lines("recall", "kettle")
    assert hit["speaker"] == "Bo"
    assert hit["at"][:16] == "2023-06-01T23:30"
    assert hit["path"] is None
    assert hit["score"] > 0
    assert next(entry for entry in life.entries() if entry["seq"] == hit["seq"])["text"] == hit["text"]
    assert "2023-06-01 23:30 Bo" in life.run("log")
    assert not model.requests
    assert "kettle" not in life.run("context")
    life.run("verify")


def test_ranges_are_in_the_owners_days_and_neighbours_come_on_request(life, model):
    life.configure(model, top='timezone = "Asia/Shanghai"')
    yesterday = (datetime.now(UTC) - timedelta(1)).isoformat()
    bring(life, jsonl([*HISTORY, ("2023-06-01T20:00:00Z", "Bo", "I bought tea."), (yesterday, "Bo", "Rain.")]))
    with life.connect() as line:

        def found(query, **options):
            return [hit.source_id for hit in line.recall(query, **options)]

        assert found("bought", since="2023-06-01", until=date(2023, 6, 1)) == ["m3"]
        assert found("bought", since="2 June 2023") == ["m7"]
        assert found("bought", since="2023年6月2日") == ["m7"]
        assert found("", since="2024", until="2024/3") == ["m5", "m4"]
        assert found("yesterday") == ["m8"]
        [hit] = line.recall("Lisbon", 1, around=2)
        assert [[each.source_id for each in side] for side in (hit.before, hit.after)] == [["m0"], ["m2"]]
        for options, why in [
            ({"since": "03/04/2023"}, "which day"),
            ({"since": "2024", "until": "2023"}, "Swap"),
            ({"k": 0}, ">= 1"),
        ]:
            with pytest.raises(samestream.SamestreamError, match=why):
                line.recall("bought", **options)
    assert "Lisbon" in life.run("recall", "paintings", "-k", "1", "--around", "1")


@pytest.mark.both_engines
def test_any_text_is_a_query(life):
    bring(life, jsonl([*HISTORY, ("2025-01-01", "Bo", "hay " * 100_000 + "needle " + "hay " * 100_000)]))
    odd = [
        "",
        " ",
        '"',
        "a AND",
        "NEAR(",
        "x:*",
        "^",
        "'; DROP TABLE terms; --",
        "\0",
        "\ud800",
        "雨" * 2_000_000,
        "31 Feb 0000",
    ]
    with life.connect() as line:
        assert [hit.source_id for hit in line.recall('kettle" OR (')] == ["m3"]
        text = line.recall("needle")[0].text
        assert "needle" in text
        assert len(text) < 2100

        @given(st.sampled_from(odd) | st.text())
        @settings(max_examples=100)
        def asks(query):
            assert all(hit.seq for hit in line.recall(query))

        asks()
    assert "kettle" in life.run("recall", "--kettle")


@pytest.mark.both_engines
def test_other_wordings_are_searched_for_too(life, model):
    bring(life, jsonl())
    question = "Which appliance heats water?"
    with life.connect() as line:
        assert line.recall(question) == []
        assert {hit.source_id for hit in line.recall(question, also=["kettle", "桂花"], k=2)} == {"m3", "m5"}
        assert line.recall(question, also="kettle")[0].source_id == "m3"
        assert line.recall("", also=["", "\ud800", "kettle", *["雨" * 100_000] * 100])
    assert life.lines("recall", question, "--also", "boiler", "--also", "kettle")[0]["source_id"] == "m3"

    calls = [{"query": "teapot", "also": ["kettle"]}, {"query": ["teapot", "kettle"]}, {"query": "x", "also": "kettle"}]
    model.script(Answer(calls=[("recall", arguments) for arguments in [*calls, {"query": []}]]))
    life.say("Look it up.")
    *found, refused = life.texts("tool_result")
    assert [text.rpartition(": ")[2] for text in found] == ["I bought a kettle."] * 3
    assert "not valid" in refused


@pytest.mark.both_engines
def test_an_alias_finds_its_note_until_it_is_erased(life):
    life.write("silt/Ada.md", "\ufeff---\r\naliases:\r\n  - Quillon\r\n  - 房东\r\n---\r\nShe keeps bees.\r\n")
    life.write("silt/diary.md", "Quillon called. 房东来了。")
    life.run("start")
    assert [life.lines("recall", name)[0]["path"] for name in ("quillon", "房东")] == ["silt/Ada.md"] * 2
    life.write("silt/Ada.md", "She keeps bees.")
    assert [hit["path"] for hit in life.lines("recall", "quillon")] == ["silt/diary.md"]
    life.run("erase", "--text", "Quillon", "--yes")
    life.run("verify")
    assert life.files_holding("quillon") == []


@pytest.mark.both_engines
def test_notes_from_before_names_were_indexed_are_listed_under_them_by_the_migration(life):
    life.write("silt/Ada.md", "---\naliases: [Quillon]\n---\nShe keeps bees.\n")
    life.write("silt/diary.md", "Quillon called.")
    life.run("start")
    life.run("stop")
    shard = f"terms_{2**48}"
    name_terms = {"Ada.md": "§ada ¶ada §quillon ¶quillon", "diary.md": "§diari ¶diari"}
    if life.url:
        life.sql("DELETE FROM terms WHERE left(term, 1) IN ('§', '¶')")
    else:
        for name, terms in name_terms.items():
            number = f"SELECT n FROM passages JOIN files USING (seq) WHERE path = 'silt/{name}'"
            life.sql(f"INSERT INTO {shard}({shard}, rowid, text) VALUES ('delete', ({number}), '{terms}')")
    assert "search index" in life.fails("verify")
    life.sql("UPDATE alembic_version SET version_num = '0001'")

    assert life.lines("recall", "quillon")[0]["path"] == "silt/Ada.md"
    life.run("verify")
    life.run("erase", "--text", "Quillon", "--yes")
    life.run("verify")
    assert life.files_holding("quillon") == []


def test_recall_never_finds_its_own_echo(life, model):
    bring(life, jsonl())
    for _ in range(2):
        model.script(Answer(calls=[("recall", {"query": "kettle"})]))
        life.say("Look it up.")
    model.script(Answer(calls=[("recall", {"query": "zeppelin"}), ("recall", {"query": "x", "since": "soon"})]))
    life.say("Did I mention a zeppelin?")
    first, second, none, wrong = life.texts("tool_result")
    assert first == second
    assert first.endswith("2023-06-01 23:30 Bo (imported): I bought a kettle.")
    assert none.startswith("Nothing was found")
    assert "which day" in wrong
    assert len(life.lines("recall", "kettle")) == 1


@pytest.mark.both_engines
def test_verify_notices_a_damaged_index_and_recover_mends_it(life):
    bring(life, jsonl())
    life.run("stop")
    life.sql("DELETE FROM terms" if life.url else "INSERT INTO terms_0(terms_0) VALUES ('delete-all')")
    assert "search index" in life.fails("verify")
    life.run("recover", "--yes")
    assert life.lines("recall", "kettle")


def test_a_day_is_also_found_where_it_is_spoken_of(life):
    texts = {
        "4 May": "The dentist is on 4 May.",
        "2027-03-15": "Due 2027-03-15.",
        "6月9日": "生日是6月9日。",
        "Yesterday": "I hum Yesterday.",
    }
    bring(life, jsonl([(f"2020-01-0{n}", "Bo", text) for n, text in enumerate(texts.values(), 1)]))
    with life.connect() as line:
        assert {query: line.recall(query)[0].text for query in texts} == texts
    assert "--jsno" in life.fails("recall", "--jsno", "dentist", status=2)


def test_a_letter_that_unicode_gained_later_divides_words_on_every_python(life):
    """So the index holds the same terms whichever Python wrote it. U+0870 is a letter from Python 3.11 on."""
    life.say("quince\u0870medlar")
    assert [life.lines("recall", word)[0]["text"] for word in ("quince", "medlar")] == ["quince\u0870medlar"] * 2
    life.run("erase", "--text", "quince", "--partial", "--yes")
    life.run("verify")
    assert life.files_holding("medlar") == []
