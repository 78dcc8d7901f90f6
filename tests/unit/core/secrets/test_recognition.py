"""Which parts of a text are keys."""

import base64
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samestream.core.secrets import recognition
from samestream.core.secrets.placeholders import split_lines
from samestream.home.keys import find_keys, hide_keys, restore_keys
from support.made_up_keys import KEYS, made_up_keys

PEM = KEYS["pem"]
PEM_LINES = PEM.splitlines()[1:-2]
UNPREFIXED = "q7Xk2" + "Lm9Pz4Rt8Vw1Yb5Nc3Hd6Jf0Gs"
AWS_SECRET = "wJa7rXUt/FEMI" + "K7MDENG+bPxRfiCYz4Qm9Tb2LhV"
SURROUNDINGS = [
    "{}",
    "Why does {} fail?",
    "我的密钥是{}请保存",
    "（{}）。",
    "TOKEN={};",
    "`{}`, and",
    '{{"text": "one\\n{}\\ntwo"}}',
    '"\\u662f{}\\u3002"',
    "https://example.org/?a=1&key={}&b=2",
    "\x1b[32m{}\x1b[0m",
    "/a/long/path/that/comes/before/it " * 9 + "{}.",
]


def values_in(text, **options):
    return [key.value for key in find_keys(text, **options)]


@pytest.mark.parametrize("name", KEYS)
def test_a_key_is_found_whole_and_alone_wherever_it_stands(name):
    for seed in range(20):
        key = made_up_keys(seed)[name]
        for surrounding in SURROUNDINGS:
            assert values_in(surrounding.format(key), by_context=False) == [key], surrounding


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("postgresql://ada:{}@db.example.org:5432/life", "s3cr#t@w0rd"),
        ("连接redis://:{}@10.0.0.2失败", "hunter2"),
        ("https://api.telegram.org/bot{}/getMe", KEYS["telegram"]),
        ("https://hooks.slack.com/services/{}", f"T0123ABCD/B0123ABCD/{UNPREFIXED}"),
        ("FEISHU_APP_SECRET={}", UNPREFIXED),
        ('{{"apiKey": "{}"}}', UNPREFIXED),
        ("密钥：{}。", UNPREFIXED),
        ("curl -H 'Authorization: Bearer {}'", UNPREFIXED),
        ("aws_secret_access_key = {}", AWS_SECRET),
        ("It is {}", KEYS["github"] + "Longer42"),
    ],
)
def test_a_secret_is_found_by_its_place(text, secret):
    assert values_in(text.format(secret)) == [secret]


def test_the_secret_half_of_an_aws_key_is_found_beside_its_id():
    assert values_in(f"{KEYS['aws']},{AWS_SECRET}") == [KEYS["aws"], AWS_SECRET]


def test_what_only_its_place_gives_away_can_be_left():
    assert not values_in(f"postgresql://ada:devpass1@db/life API_KEY={UNPREFIXED}", by_context=False)


@pytest.mark.parametrize(
    "text",
    [
        "commit 4b1d9c0e5f7a8b3c2d1e0f9a8b7c6d5e4f3a2b1c, sha256:" + "9f86d081884c7d65" * 4,
        "id 550e8400-e29b-41d4-a716-446655440000, order 20261231:A1, ISBN 978-3-16-148410-0",
        "https://example.org/news/sk-hynix-shares-rise-on-demand-for-memory-chips-2026?token=abcdef0123456789abcd",
        "https://example.org:8080/people/@ada and https://example.org:8080?mail=ada@example.org",
        "hf_hub_download_with_progress_and_retries, tss_getCurrentThreadStorageSlot, task-0123456789abcdefghijkl",
        "api_key=settings.openai_api_key_v2, api_key = base64.b64decode_value(text), API_KEY=sk-ant-your-key-goes-here",
        "postgresql://user:password@host, amqp://guest:guest@host, https://me:${TOKEN}@host, https://me:***@host",
        "https://me:x$(reboot)@host",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "Om9Pz4Rt8Vw1Yb5Nc3Hd6Jf0Gs" * 2 + " ada@laptop",
        PEM.replace("PRIVATE", "PUBLIC"),
        f'start = "{PEM.splitlines()[0]}"\nend = "{PEM.splitlines()[-1]}"\nsome_rather_long_name = 1',
        "ASIAPACIFICREGIONALOFFICE, ACCAGTTGACCAGTTGACCA, " + "ATATGC" * 40,
        base64.encodebytes(random.Random(1).randbytes(500_000)).decode(),
    ],
    ids=lambda text: text[:30],
)
def test_hashes_ids_names_and_examples_stay(text):
    assert values_in(text) == []


@pytest.mark.parametrize(
    "text",
    [
        PEM.replace("\n", "\r\n"),
        PEM.replace("\n", " "),
        PEM.replace("\n", "\n    "),
        PEM.replace("\n", "\n> "),
        PEM.replace("\n", '\\n" +\n"'),
        "\n".join(f"{number}\t{line}" for number, line in enumerate(PEM.splitlines())),
        PEM.rpartition("\n")[0],
        PEM.partition("\n")[2],
        "Private-Lines: 5\n" + "\n".join(PEM_LINES),
    ],
    ids=["crlf", "one line", "indented", "quoted", "in code", "numbered", "no end", "no beginning", "putty"],
)
def test_no_line_of_a_private_key_is_left_however_it_is_laid_out(text):
    for hidden in (hide_keys(text), json.loads(hide_keys(json.dumps(text)))):
        assert not [line for line in PEM_LINES if line[1:-1] in hidden]


def test_code_between_two_lines_of_armour_stays_in_sight():
    assert "rm -rf ~" in hide_keys(PEM.replace(PEM_LINES[2], "rm -rf ~"))


def test_a_placeholder_names_the_kind_and_tells_keys_apart():
    first, second = (hide_keys(made_up_keys(seed)["github"]) for seed in (1, 2))
    assert first.startswith("[secret: github-pat ")
    assert first != second


def test_a_passwords_placeholder_does_not_depend_on_the_password():
    assert hide_keys("ftp://ada:first1@host") == hide_keys("ftp://ada:second2@host")


PIECES = [*KEYS.values(), "ftp://ada:first1@host", "ftp://ada:second2@host", f"API_KEY={UNPREFIXED}", "word", "词"]


@given(st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", "\n", "，", '"']))))
def test_hiding_can_be_repeated_and_reversed_and_keeps_the_lines_in_step(pieces):
    text = "".join(piece + gap for piece, gap in pieces)
    hidden = hide_keys(text)
    assert hide_keys(hidden) == hidden
    assert restore_keys(hidden, [text]) == text
    assert [hide_keys(line) for line in split_lines(text)] == hidden.split("\n")


def test_a_placeholder_that_could_mean_two_keys_is_not_filled_in():
    hidden = hide_keys("ftp://ada:first1@host")
    assert restore_keys(hidden, ["ftp://ada:first1@host ftp://ada:second2@host"]) == hidden


def test_the_library_is_asked_only_about_what_starts_as_one_of_its_formats():
    asked = []

    def library(detector):
        asked.append(detector)
        return []

    recognition.find_keys("https://example.org/sk-hynix-shares-rise-2026 at " + "9f86d081884c7d65" * 4, library)
    assert asked == []
    assert recognition.find_keys(KEYS["github"], library) == []
    assert asked == ["github_token.GitHubTokenDetector"]
