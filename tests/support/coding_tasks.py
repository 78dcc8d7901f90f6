"""A real git repository, and a stand-in coding agent that is given tasks in it."""

import json
import subprocess
import sys
from pathlib import Path

from support.actions import act, ask

CODER = str(Path(__file__).parent / "standin" / "coder.py")


def make_repository(life, model, tmp_path):
    """Make a repository that the home may code in, and return a function that runs git there."""

    def run(*arguments):
        return subprocess.check_output(["git", "-C", repo, *arguments], text=True).strip()

    repo = tmp_path / "repo"
    repo.mkdir()
    (repo / "answer").write_text("41\n")
    run("init", "-qb", "trunk")
    run("config", "user.name", "Owner")
    run("config", "user.email", "owner@localhost")
    run("add", ".")
    run("commit", "-qm", "Begin")
    agents = "".join(
        f"[agents.{name}]\ncommand = {json.dumps([sys.executable, '-P', CODER])}\ntimeout = {n}\n"
        for name, n in (("coder", 600), ("hasty", 0.5))
    )
    life.configure(model, top=f'{agents}[repos.app]\npath = "{repo}"\ncheck = ["grep", "42", "answer"]')
    return run


def hand_over(life, model, task, agent="coder"):
    """Have the model give a task to a coding agent, and return the task's number."""
    life.run("grants", "add", "code", "repo=app", f"agent={agent}", "--for", "1h")
    assert "as a message" in ask(life, model, act("code", agent=agent, repo="app", task=task))[0]
    return str(life.lines("tasks")[0]["seq"])
