"""The package away from its checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest

from support.paths import ROOT
from support.standin import Answer


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.sqlite_only
def test_an_installed_copy_holds_a_conversation_and_has_its_manual(life, model, tmp_path, source):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=os.environ | life.env, check=True, capture_output=True).stdout

    if source == "wheel":
        run("uv", "build", ROOT, "--out-dir", "dist")  # the wheel is built from the source archive
    elif not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    package = next(tmp_path.glob("dist/*.whl"), f"git+{ROOT.as_uri()}")
    run("uv", "venv", "env", "--python", sys.executable)
    run("uv", "pip", "install", "--python", "env", "--constraint", ROOT / "requirements.lock", package)
    model.script(Answer(calls=[("read", {"path": "self/manual?连接电报"})]))
    assert run(tmp_path / "env" / "bin" / "samestream", "say", "hello") == b"Noted.\n"
    assert "samestream setup telegram" in model.requests[-1]["messages"][-1]["content"]


def test_the_lock_pins_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = {
        re.match(r"[\w-]+", line)[0]
        for line in project["project"]["dependencies"] + project["dependency-groups"]["dev"]
    }
    assert wanted <= set(re.findall(r"^([\w-]+)==", (ROOT / "requirements.lock").read_text(), re.MULTILINE))


def test_the_docs_python_example_runs(life):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)
    done = subprocess.run([sys.executable, "-c", example], env=os.environ | life.env, capture_output=True, text=True)
    assert done.stdout.split("\n") == [life.json("status")["persona_id"], "Noted.", ""]


@pytest.mark.parametrize("name", ["README.md", "README.zh.md"])
def test_the_readmes_commands_run(life, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    lines = re.findall(r"(?m)^samestream (.*)", (ROOT / name).read_text())
    commands = [shlex.split(line, comments=True) for line in lines]
    # These two need a terminal and another agent's home, and have tests of their own.
    commands = [command for command in commands if command[0] not in ("setup", "import")]
    assert len(commands) > 5
    life.say("A longer talk. " * 50)
    for command in commands:
        life.run(*command)


def test_the_docs_link_to_what_is_there():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([\w./]*)#?([\w-]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                page,
                anchor,
            )
