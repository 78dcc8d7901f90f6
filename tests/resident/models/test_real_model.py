"""The real llama.cpp server with SmolLM2-135M, which the first run downloads. It tests plumbing, not judgement."""

import hashlib
import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psutil
import pytest

import samestream
from samestream.models.embedded import hub
from support.life import KEY, is_gone, wait_for
from support.standin import Answer

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.xdist_group("real model")


@pytest.fixture(scope="module")
def gguf():
    return hub.find_on_disk(SMALL) or hub.download_model(SMALL, lambda *_: None)


@pytest.fixture(scope="module")
def llama(gguf):
    command = [sys.executable, "-m", "samestream.models.embedded.worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print(json.dumps({"named": str(gguf), "window": 1024, "key": KEY}), file=server.stdin, flush=True)
        yield next(message["ready"]["url"] for message in map(json.loads, server.stdout) if "ready" in message)


@pytest.mark.parametrize("api", ["openai", "anthropic", "responses"])
def test_an_adapter_against_llama_cpp(home, llama, api):
    home.write("secrets.toml", f'K = "{KEY}"')
    home.configure(None, api, base_url=llama, model="small", api_key_env="K", tools=False, max_output=16, window=50_000)
    with home.connect() as line:
        pieces = []
        assert line.say("Name three colours.", on_text=pieces.append).text == "".join(pieces).strip()
        line.say("Name one more.")
        with pytest.raises(samestream.SamestreamError, match="too long"):
            line.say("word " * 3000)
        assert line.say("Thanks.").text
    first, second, overflow, *_ = (entry["body"] for entry in home.entries("usage"))
    assert first["tokens"]["input"] > 50
    assert second["tokens"]["cached"] >= first["tokens"]["input"]
    assert second["tokens"]["input"] > second["tokens"]["cached"]
    assert overflow["cause"] == "overflow"
    estimate = home.entries("model_request")[1]["body"]["estimate"]
    assert estimate == pytest.approx(second["tokens"]["input"], rel=0.15)


@pytest.mark.parametrize("api", ["openai", "anthropic", "responses"])
def test_llama_cpp_takes_tools_and_another_models_calls(life, model, llama, api):
    model.script(Answer("Looking.", [("read", {"path": "soul.md"}), ("read", '{"broken')]))
    life.say("Read it.")
    life.write("secrets.toml", f'K = "{KEY}"')
    life.configure(None, api, base_url=llama, model="small", api_key_env="K", max_output=8)
    assert life.say("What is the capital of France?").text
    assert "tools" in life.json("context")["request"]
    assert not life.entries("drop")


@pytest.mark.sqlite_only
def test_the_embedded_model_and_the_resident_survive_each_other(home, gguf):
    home.configure(None, "embedded", model=SMALL, max_output=24)
    home.env["HF_HUB_OFFLINE"] = "1"
    done = home.attempt("say", "What is the capital of France?")
    assert done.returncode == 0
    assert "for trying things out" in done.stderr
    resident = psutil.Process(home.address["pid"])
    [worker] = resident.children()
    worker.kill()
    receipt = home.say("And of Italy?").receipt
    assert receipt.state_version.epoch == 1
    assert receipt.model == "SmolLM2-135M-Instruct"
    [worker] = resident.children()
    home.kill()
    wait_for(lambda: is_gone(worker.pid))
    assert home.say("And of Spain?").receipt.persona_id == receipt.persona_id
    request = home.json("context")["request"]
    assert "tools" not in request
    assert len(request["messages"]) == 7
    spare_copy = {path.name for path in (home.path / "spare").rglob("*")}
    assert set(home.files_holding("capital of France")) <= {"ledger.db", "ledger.db-wal", *spare_copy}


def test_the_converted_model_speaks_sense(llama):
    body = {
        "messages": [{"role": "user", "content": "What is the capital of France?"}],
        "temperature": 0,
        "max_tokens": 16,
    }
    with httpx2.Client(trust_env=False, timeout=60, headers={"Connection": "close"}) as client:
        assert client.post(f"{llama}/chat/completions", json=body).status_code == 401
        answer = client.post(f"{llama}/chat/completions", json=body, headers={"Authorization": f"Bearer {KEY}"})
    assert "Paris" in answer.json()["choices"][0]["message"]["content"]


@contextmanager
def small_hub(data, serves):
    """A hub that refuses all but one repository, and stalls its first download half way."""
    starts = []
    release = threading.Event()
    digest = hashlib.sha256(data).hexdigest()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if serves not in self.path:
                return self.head(403, 0)
            if self.path.startswith("/api/"):
                files = [{"rfilename": name} for name in ("README.md", "m-F16.gguf", "m-Q8_0.gguf")]
                body = json.dumps({"id": serves, "siblings": files}).encode()
                self.head(200, len(body))
                return self.wfile.write(body)
            assert self.path.endswith("m-Q8_0.gguf")
            start = int(self.headers["Range"][6:-1])
            starts.append(start)
            self.head(206, len(data) - start)
            self.wfile.write(data[start:] if starts[1:] else data[: len(data) // 2])
            release.wait(0 if starts[1:] else 120)

        def do_HEAD(self):
            self.head(200, len(data))

        def head(self, status, length):
            self.send_response(status)
            for name, value in {"Content-Length": length, "ETag": f'"{digest}"', "X-Repo-Commit": "a" * 40}.items():
                self.send_header(name, str(value))
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", starts
        release.set()
        server.shutdown()


def test_with_nothing_configured_a_model_is_chosen_and_its_download_resumes(home, model, gguf, tmp_path):
    data = gguf.read_bytes()
    with small_hub(data, serves=SMALL) as (url, starts):
        home.env |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_CACHE": str(tmp_path / "hf" / "hub")}
        home.env["http_proxy"] = model.origin  # it serves no models, and must not be used for loopback
        caller = home.spawn("say", "Hello.")
        assert "HTTP 403). Trying the next model." in caller.stderr.readline()
        assert any("%" in line and "m-Q8_0.gguf" in line for line in caller.stderr)
        wait_for(lambda: sum(path.stat().st_size for path in tmp_path.rglob("*.partial")) > len(data) * 0.4)
        caller.send_signal(signal.SIGINT)
        caller.communicate(timeout=30)
        wait_for(lambda: not psutil.Process(home.address["pid"]).children())
        assert home.run("say", "Say hi.").strip()
    assert starts[0] == 0
    assert len(data) * 0.39 < starts[1] <= len(data) / 2
    assert len(starts) == 2
    home.kill()
    assert "is on this machine" in home.run("doctor")


def test_a_model_that_cannot_be_had_is_explained(home, tmp_path):
    (tmp_path / "broken.gguf").write_bytes(b"GGUF" + bytes(100))
    with small_hub(b"", serves="a/b") as (url, _):
        home.env |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path / "hf")}
        for name, said in [
            ("missing.gguf", "There is no file"),
            (str(tmp_path / "broken.gguf"), "cannot load"),
            ("some/repository", "refused some/repository (HTTP 403)"),
            ("a/b:Q2_K", "no such GGUF file"),
        ]:
            home.configure(None, "embedded", model=name)
            assert said in home.fails("say", "Hello.")
    home.configure(None, "embedded", model="a/b")
    assert "download failed" in home.fails("say", "Hello.")


def test_llama_cpp_holds_a_sleep_to_its_schema_and_reuses_its_cache(home, llama):
    home.write("secrets.toml", f'K = "{KEY}"')
    settings = {"base_url": llama, "model": "small", "api_key_env": "K", "tools": False, "window": 2000}
    said = "My sister lives in Leeds."
    home.configure(None, "openai", max_output=12, **settings).say(said, "Thanks. " * 60)
    home.configure(None, "openai", max_output=400, **settings).attempt("sleep")
    *_, turn, aside = (entry["body"]["tokens"] for entry in home.entries("usage"))
    assert aside["cached"] >= turn["input"]
    assert not any("garbled" in text for text in home.texts("setback"))
    assert all(entry["body"]["quote"] == said for entry in home.entries("candidate"))
