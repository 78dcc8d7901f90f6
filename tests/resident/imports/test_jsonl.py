"""Importing a history from JSON Lines."""

from support.history_files import HISTORY, bring, jsonl
from support.life import KEY


def test_importing_again_adds_nothing_however_the_file_was_saved(life, model):
    clean = jsonl()
    bring(life, clean)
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


def test_twelve_digits_that_could_be_a_date_are_not_taken_for_unix_time(life):
    assert "more than one day" in bring(life, jsonl([(202401051230, "Ada", "Lisbon, by train.")]), "fails")
    assert life.entries("imported") == []


def test_a_second_import_does_not_bring_back_what_was_erased(life):
    bring(life, jsonl())
    life.run("erase", "--text", "kettle", "--with-files", "--yes")
    bring(life, jsonl())
    assert len([text for text in life.texts("imported") if text]) == len(HISTORY) - 1
    assert "kettle" not in life.run("log", "--json")
    life.run("verify")
