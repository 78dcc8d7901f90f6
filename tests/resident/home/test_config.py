"""The config file, as people write it and break it."""

import pytest

from support.life import KEY, dumped


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("[models.main\n", "line 1"),
        ("timezon = 1", "timezon: There is no such key. Remove it, or did you mean: timezone?"),
        ('timezone = "Europe/Berln"', '"Europe/Berlin"'),
        ('timezone = "../x"', "no such time zone"),
        ('[models]\napi = "openai"', "models.api: This must be a table"),
        ('[models.a]\napi = "gpt"', 'models.a.api: Use one of "anthropic"'),
        ('[models.a]\napi = "openai"', "models.a.model: This is needed"),
        ('[models.a]\nwindow = "8k"', "models.a.window: Use a whole number >= 512"),
        ("[models.a]\ntimeout = nan", "models.a.timeout: Use a number > 0"),
        ('[models.a]\ntools = "yes"', "true or false"),
        ("[models.a]\nprice = { input = 1 }", "models.a.price.output: This is needed"),
        ('[models.a]\nmodel = "m"\nbase_url = "localhost:8080"', "models.a.base_url"),
        (f'[models.a]\napi_key = "{KEY}"', "does not belong in this file"),
        (f'[models.a]\napi_key_env = "{KEY}"', "not the key itself"),
        ('[models.a]\napi_key_env = "gsk_AbCd1234"', "not the key itself"),
        ('[models.a]\nmodel = " "', "models.a.model: Use some text"),
        ("[models.a]\nmax_output = 64000", "window / 2"),
        ('[server]\nhost = "0.0.0.0"\nport = 7733\ntls = false', "needs TLS"),
        ('[server]\nhost = "0.0.0.0"', "port that stays the same"),
        ('[server]\nport = 7733\nproxy = "http://a.example"', "https://"),
        ('[channels.slack]\ngroups = ["#general"]', "not a name"),
        ("[server]\nport = true", "server.port"),
        ("x = " + "[" * 5000, "not valid TOML"),
        ("language = 'zh'".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_broken_config_names_the_file_the_key_and_the_fix(home, config, said):
    home.write("config.toml", config)
    error = home.fails("say", "hello")
    assert said in error
    assert "config.toml" in error
    assert KEY not in error


def test_a_config_as_windows_saves_it(life, model):
    text = 'timezone = "asia/shanghai"\n' + life.read("config.toml").replace('"openai"', '"OpenAI"').replace(
        "/v1", "/v1/"
    )
    life.write("config.toml", "\ufeff" + text.replace("\n", "\r\n\r\n"))
    life.say("hello")
    assert model.requests[0]["messages"][-1]["content"].endswith("CST)")


def test_a_placeholder_for_a_key_stays_a_word(life):
    life.env["OPENAI_API_KEY"] = "anything"
    life.run("say", "Is there anything else?")
    assert life.texts("message") == ["Is there anything else?"]


def test_the_config_applies_at_the_next_turn_and_a_broken_one_is_reported(life, model):
    life.say("one")
    life.configure(model, model="second")
    assert life.say("two").receipt.model == "second"
    life.write("config.toml", "[models.main]\nwindwo = 1\n")
    done = life.attempt("say", "three")
    assert done.stdout == "Noted.\n"
    assert "models.main.windwo" in done.stderr
    assert "last good" in done.stderr
    assert [request["model"] for request in model.requests] == ["stand-in", "second", "second"]
    assert len(life.entries("model_choice")) == 2
    assert "one" in dumped(model.requests[-1])
