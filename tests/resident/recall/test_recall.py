"""Recall, and the import that gives it a past."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samestream
from samestream.core import entries as e
from samestream.core.api.recall import RecallRequest
from samestream.core.entries import EntryDraft
from samestream.core.trust.audiences import Reach
from samestream.ledger.sqlite import SQLite
from samestream.ledger.store import Ledger
from samestream.memory import recall
from support.life import KEY
from support.standin import Answer

HISTORY = [
    ("2023-05-04T09:00:00", "Ada", "Where did you go on holiday?"),
    ("2023-05-04T09:00:10", "Bo", "Lisbon, by train."),
    ("2023-05-04T09:00:20", "Ada", "I bought paintings at the café 🦦"),
    ("2023-06-01T23:30:00", "Bo", "I bought a kettle."),
    ("2024-02-02T10:00:00", "小林", "上周在桂林遇到大雨，顺便把nginx的配置改了。"),
    ("2024-03-02T10:00:00", "小林", "森林里有桂花。"),
    ("2024-04-02T10:00:00", "Bo", "To be or not to be."),
]


def jsonl(rows=HISTORY):
    lines = [{"id": f"m{n}", "at": at, "speaker": who, "text": text} for n, (at, who, text) in enumerate(rows)]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def bring(life, content, run="run"):
    life.write("workspace/in.jsonl", content)
    return getattr(life, run)("import", str(life.path / "workspace/in.jsonl"))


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
    assert (hit["speaker"], hit["at"][:16], hit["path"]) == ("Bo", "2023-06-01T23:30", None)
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
        assert found("bought", since="2 June 2023") == found("bought", since="2023年6月2日") == ["m7"]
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
        assert "needle" in (text := line.recall("needle")[0].text)
        assert len(text) < 2100

        @given(st.sampled_from(odd) | st.text())
        @settings(max_examples=100)
        def asks(query):
            assert all(hit.seq for hit in line.recall(query))

        asks()
    assert "kettle" in life.run("recall", "--kettle")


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


@pytest.mark.parametrize(
    ("reach", "heard"),
    [
        (Reach("private"), [1, 2, 3, 4, 5]),
        (Reach("owner"), [1, 3, 4, 5]),
        (Reach("room:1"), [3, 4]),
        (Reach("owner", visit=1, history=False), [1, 3]),
    ],
)
def test_the_engine_filters_hits_and_neighbours_by_audience_and_visit(reach, heard):
    with Ledger(SQLite(None, writable=True)) as ledger:
        for visit, audience in [(1, "owner"), (1, "private"), (1, "room:1"), (2, "shared"), (2, "owner")]:
            ledger.append([EntryDraft(e.Imported("", 0, "", "canary", ""))], e.View(visit, audience))
        hits = recall.search(ledger, RecallRequest("canary", around=8), reach, UTC)
    assert sorted(each.seq for hit in hits for each in (*hit.before, hit, *hit.after)) == heard


@pytest.mark.both_engines
def test_verify_notices_a_damaged_index_and_recover_mends_it(life):
    bring(life, jsonl())
    life.run("stop")
    life.sql("DELETE FROM terms" if life.url else "INSERT INTO terms(terms) VALUES ('delete-all')")
    assert "search index" in life.fails("verify")
    life.run("recover", "--yes")
    assert life.lines("recall", "kettle")


def test_importing_again_adds_nothing_however_the_file_was_saved(life, model):
    bring(life, clean := jsonl())
    life.configure(model, top='timezone = "Asia/Shanghai"')
    saved = [
        clean + clean,
        "\ufeff" + clean.replace("\n", "\r\n\r\n").strip(),
        clean.replace('"id"', '"ID"').replace('"text"', '"extra": [1], "Text"'),
        clean.replace("2023-05-04T", "2023/5/4 ").replace("2023-06-01T23:30:00", "1 June 2023, 11:30 pm"),
        clean.replace("2024-02-02T", "2024年2月2日 "),
    ]
    assert all("imported: 0." in bring(life, content) for content in saved)
    other = '{"id": "m0", "at": 1700000000, "speaker": "Bo", "text": "Same id, other file."}'
    assert "imported: 1." in life.run("import", "-", stdin=other.encode())


def test_a_bad_line_is_named_and_nothing_is_imported(life):
    good = jsonl(HISTORY * 200).encode()
    line = '{"id": 1, "at": "2023-05-04", "speaker": "Bo", "text": "雨"}'
    for bad, why in [
        (line[:-5], "not one JSON object"),
        ("[" * 100_000, "not one JSON object"),
        (line.replace('"text"', '"body"'), '"text" is missing'),
        (line.replace("2023-05-04", "04/05/2023"), "more than one day"),
        (line.replace("2023-05-04", "May 4"), "more than one day"),
        (line.replace("2023-05-04", "soon"), "not a time"),
        (line.replace("2023-05-04", "0001-01-01"), "year"),
        (line.replace("Bo", " "), "1 to 200"),
        (line.replace("雨", "\\u0000"), "NUL"),
        (line.replace("雨", "\\ud800"), "not one JSON object"),
        (line.replace("雨", "x" * 7_000_000), "over 1 MB"),
        (line.encode("gbk"), "not UTF-8"),
    ]:
        said = bring(life, good + (bad if isinstance(bad, bytes) else bad.encode()), "fails")
        assert "line 1401" in said, bad[:80]
        assert why in said, bad[:80]
    assert "Cannot read" in life.fails("import", str(life.path))
    assert not life.entries("imported")


def test_an_import_shows_progress_keeps_secrets_out_and_outlives_a_crash(life):
    life.write("secrets.toml", f'K = "{KEY}"')
    life.run("start")
    resident = life.serve_until("after:imported")
    done = bring(life, jsonl([("2023-05-04", "Bo", f"{n} {KEY}") for n in range(2500)]), "attempt")
    assert done.returncode == 0
    assert "2,500 of 2,500" in done.stderr
    assert resident.wait(30)
    assert len(life.entries("imported")) == 2500
    assert sorted(life.files_holding(KEY)) == ["in.jsonl", "secrets.toml"]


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


def test_twelve_digits_that_could_be_a_date_are_not_taken_for_unix_time(life):
    assert "more than one day" in bring(life, jsonl([(202401051230, "Ada", "Lisbon, by train.")]), "fails")
    assert life.entries("imported") == []


def test_a_letter_that_unicode_gained_later_divides_words_on_every_python(life):
    """So the index holds the same terms whichever Python wrote it. U+0870 is a letter from Python 3.11 on."""
    life.say("quince\u0870medlar")
    assert [life.lines("recall", word)[0]["text"] for word in ("quince", "medlar")] == ["quince\u0870medlar"] * 2
    life.run("erase", "--text", "quince", "--yes")
    life.run("verify")
    assert life.files_holding("medlar") == []
