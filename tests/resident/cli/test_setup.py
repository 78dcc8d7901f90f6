"""Set-up and doctor, as a person meets them."""

import stat

from support.life import KEY, dumped
from support.standin import Fault, StandIn
from support.terminal import READY, Terminal


def test_the_first_run_sets_up_a_provider_and_keeps_a_pasted_key_apart(home):
    home.write("config.toml", "# mine\ntimezone = 'UTC'\n")
    with StandIn(key=KEY) as provider, Terminal(home, rows=100) as terminal:
        for attempt, key in enumerate(("wrong-key-1", KEY), 1):
            terminal.answer("Number", "11", times=2 * attempt - 1)
            terminal.answer("Address", provider.url, times=attempt)
            terminal.answer("Number", times=2 * attempt)
            terminal.answer("API key (", key, times=attempt)
        terminal.see("refused the key")
        terminal.answer("Model [stand-in]")
        terminal.answer("Its window")
        terminal.answer("requests a day? (0 for no cap) [500]")
        terminal.see("stand-in answered: Noted.")
        terminal.answer("Turn that on? [Y/n]")
        assert len(provider.requests) == 1
        terminal.answer(READY, f"my key is {KEY}")
        terminal.see("Noted.", times=2)
        assert b"wrong-key-1" not in terminal.raw
    assert home.read("config.toml").startswith("# mine\n")
    assert home.files_holding(KEY) == ["secrets.toml"]
    assert '[search]\napi = "ddgs"' in home.read("config.toml")
    assert "[spend]\ndaily_requests = 500" in home.read("config.toml")
    assert stat.S_IMODE((home.path / "secrets.toml").stat().st_mode) == 0o600


def test_set_up_in_chinese_finds_keys_and_sends_nothing_unasked(life, model):
    life.env |= {"LC_ALL": "zh_CN.UTF-8", "DEEPSEEK_API_KEY": KEY}
    model.capabilities = ["completion"]
    model.window = 4096
    with Terminal(life, "setup") as terminal:
        terminal.see("DeepSeek  （在 DEEPSEEK_API_KEY 中找到密钥）")
        terminal.answer("编号", "2")
        terminal.answer("地址 [", model.origin)
        terminal.answer("模型 [stand-in]")
        assert terminal.status() == 0
    config = life.read("config.toml")
    assert 'api = "ollama"' in config
    assert "tools = false" in config
    assert "window = 4096" in config
    assert not life.files_holding(KEY)
    assert KEY not in dumped(model.headers)


def test_search_can_be_turned_on_later_and_enter_replaces_no_engine(life, model):
    life.configure(model, top='[search]\nbase_url = "http://127.0.0.1:1"')
    for typed, has_changed in (("", False), ("y", True)):
        with Terminal(life, "setup", "search") as terminal:
            terminal.answer("Turn that on? [y/N]", typed)
            assert terminal.status() == 0
        assert ("ddgs" in life.read("config.toml")) is has_changed
        assert ('127.0.0.1:1"' in life.read("config.toml")) is not has_changed


def test_doctor_says_what_is_wrong_and_how_to_fix_it(life, model):
    life.say("hello")
    assert "✗" not in life.run("doctor")
    life.path.chmod(0o755)
    life.write("USER.md", "twice")
    with StandIn() as gone:
        life.configure(gone)
    done = life.attempt("doctor")
    wrong = [line for line in done.stdout.splitlines() if line.startswith("✗")]
    assert done.returncode == 1
    assert len(wrong) == 3
    assert len(model.requests) == 1
    assert "chmod 700" in wrong[0]
    assert "Check that it is running" in wrong[1]
    assert "Keep one" in wrong[2]


def test_set_up_finds_out_that_a_server_has_no_tools(home, model):
    model.objects = lambda body: "tools" in body and Fault(400, "tool choice requires --enable-auto-tool-choice")
    with Terminal(home, "setup") as terminal:
        terminal.answer("Number", "11")
        terminal.answer("Address", model.url)
        terminal.answer("Number", times=2)
        for question in ("API key (", "Model [", "Its window"):
            terminal.answer(question)
        assert terminal.status() == 0
    assert home.run("say", "hello") == "Noted.\n"
    assert "tools = false" in home.read("config.toml")
