"""Where keys come from, and keeping them out of text."""

import pytest
from pytest import param

from samestream import SamestreamError
from samestream.home.folder import Home
from samestream.home.secrets import Secrets, looks_secret, redact_secrets
from support.environment import PASSPHRASE


@pytest.fixture
def folder(tmp_path):
    return Home(tmp_path)


@pytest.mark.parametrize(
    ("value", "secret"),
    [("", False), ("anything", False), ("abcdef1", False), ("abcdefg1", True), ("x" * 15, False), ("x" * 16, True)],
)
def test_a_secret_has_sixteen_characters_or_eight_with_a_digit(value, secret):
    assert looks_secret(value) is secret


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("Use made-up-1, or made-up-1.", "Use [secret], or [secret]."),
        ("密钥是made-up-1吗", "密钥是[secret]吗"),
        ("Use made-up-1-and-more.", "Use [secret]."),
        ("Say anything.", "Say anything."),
    ],
)
def test_filed_secrets_are_replaced_longest_first_and_plain_words_stay(text, redacted, folder):
    folder.secrets.write_text('SHORT = " made-up-1 "\nLONG = "made-up-1-and-more"\nLOCAL = "anything"')
    assert Secrets(folder).redact(text) == redacted


def test_the_passphrase_of_backups_is_redacted_though_no_config_names_it(folder):
    assert Secrets(folder).redact(f"It is {PASSPHRASE}.") == "It is [secret]."


def test_any_other_variable_is_redacted_only_if_the_config_names_it(folder, monkeypatch):
    monkeypatch.setenv("NAMED", "made-up-1")
    monkeypatch.setenv("OTHER", "made-up-2")
    assert Secrets(folder, ["NAMED", "UNSET"]).redact("made-up-1 made-up-2") == "[secret] made-up-2"


@pytest.mark.parametrize(
    ("url", "redacted"),
    [
        ("postgresql://ada:made-up-1@db.example/life", "postgresql://ada:[secret]@db.example/life"),
        ("postgresql://db.example/life?password=made-up-1&a=b", "postgresql://db.example/life?password=[secret]&a=b"),
        ("postgresql://db.example:5432/life", "postgresql://db.example:5432/life"),
    ],
)
def test_the_password_in_the_ledgers_url_is_redacted(url, redacted, folder):
    folder.ledger_url_file.parent.mkdir()
    folder.ledger_url_file.write_text(f"{url}\n")
    assert Secrets(folder).redact(url) == redacted


@pytest.mark.parametrize(
    ("in_environment", "in_file", "value", "filed"),
    [(" one ", "two", "one", True), (" ", " two ", "two", True), ("one", "", "one", False), ("", " ", None, False)],
)
def test_the_environment_goes_before_the_file(in_environment, in_file, value, filed, folder, monkeypatch):
    monkeypatch.setenv("NAMED", in_environment)
    folder.secrets.write_text(f'NAMED = "{in_file}"')
    secrets = Secrets(folder)
    assert secrets.get("NAMED") == value
    assert secrets.is_in_file("NAMED") is filed


@pytest.mark.parametrize("text", ["NAMED = made-up-1", 'NAMED = ["made-up-1"]'])
def test_a_broken_secrets_file_is_refused_without_quoting_it(text, folder):
    folder.secrets.write_text(text)
    with pytest.raises(SamestreamError) as caught:
        Secrets(folder)
    assert caught.value.code == "file.secrets"
    assert "made-up-1" not in str(caught.value)
    assert caught.value.__cause__ is None
    assert caught.value.__suppress_context__


def test_a_secret_is_kept_beside_the_others_and_their_comments(folder):
    folder.secrets.write_text('OLD = "made-up-1"  # mine\n')
    Secrets(folder).save("NEW", "made-up-2")
    assert folder.secrets.read_text() == 'OLD = "made-up-1"  # mine\nNEW = "made-up-2"\n'


@pytest.mark.parametrize(
    ("text", "secrets", "clean"),
    [
        param("use sk-1", [], "use sk-1", id="no secrets"),
        param("sk-1 or sk-1", ["sk-1"], "[secret] or [secret]", id="every copy"),
        param("sk-1 or pw-2", ["sk-1", "pw-2"], "[secret] or [secret]", id="every secret"),
        param("use sk-1234", ["sk-1", "sk-1234"], "use [secret]", id="one that begins with another"),
    ],
)
def test_no_part_of_a_secret_is_left(text, secrets, clean):
    assert redact_secrets(text, secrets) == clean
