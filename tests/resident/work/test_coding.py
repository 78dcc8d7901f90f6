"""Coding agents, in real repositories."""

import pytest

from support import telegram_chats
from support.actions import act, approve, ask, at_rest, processes, waiting
from support.coding_tasks import hand_over
from support.life import dumped, wait_for


def ended(life, task):
    found = life.json("tasks", "show", task, "--follow")
    at_rest(life)
    return found


def test_a_task_asks_is_checked_merged_by_an_order_and_rolled_back(life, model, git, tmp_path):
    task = hand_over(life, model, "write 42")
    [permit] = wait_for(lambda: waiting(life))
    assert permit["shown"] == 'permit edit: Edit answer\n{"text":"42"}'
    assert f"task #{task}" in permit["asker"]
    assert "Working on it." in life.run("tasks", "show", task)
    assert life.say("Meanwhile.").text == "Noted."
    life.run("orders", "approve", str(permit["seq"]))
    assert ended(life, task)["state"] == "done"
    assert (tmp_path / "repo/answer").read_text() == "41\n"
    assert all(part in dumped(model.requests[-1]) for part in ("check passed", "+42"))
    (tmp_path / "repo/answer").write_text("mine\n")
    [merge] = waiting(life)
    assert merge["lendable"] is None
    assert "uncommitted" in approve(life)["output"]
    git("checkout", ".")
    ask(life, model, act("merge", **merge["arguments"]))
    merged = approve(life)
    assert git("show", "HEAD:answer") == "42"
    assert len(git("worktree", "list").splitlines()) == 1
    life.run("undo", str(merged["seq"]))
    assert git("show", "HEAD:answer") == "41"
    assert git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("answer", "state", "words"), [("approve", "failed", "check failed"), ("deny", "done", "Nothing was changed")]
)
def test_work_that_fails_the_check_or_was_refused_is_not_offered(life, model, git, answer, state, words):
    task = hand_over(life, model, "write 43")
    life.run("orders", answer, str(wait_for(lambda: waiting(life))[0]["seq"]))
    found = ended(life, task)
    assert found["state"] == state
    assert words in found["output"]
    assert waiting(life) == []


@pytest.mark.parametrize(
    ("how", "state"), [("crash", "failed"), ("slow", "failed"), ("cancel", "cancelled"), ("kill", "unknown")]
)
def test_a_broken_task_leaves_no_process_and_claims_nothing(life, model, git, how, state):
    marker = f"453.04{len(how)}{ord(how[0])}"
    task = hand_over(
        life, model, f"{'crash' if how == 'crash' else 'hang'} {marker}", "hasty" if how == "slow" else "coder"
    )
    if how in ("cancel", "kill"):
        wait_for((life.path / "tasks" / task / "half").exists)
        if how == "kill":
            life.kill()
        else:
            life.run("tasks", "cancel", task)
    assert ended(life, task)["state"] == state
    assert waiting(life) == []
    wait_for(lambda: not processes(f"sleep {marker}"))
    assert how not in ("crash", "cancel") or git("show", f"samestream/{task}:half") == "done"


def test_a_merge_is_offered_only_for_a_diff_that_is_shown_whole(life, model, git):
    large = hand_over(life, model, "add 30")
    assert "no merge is offered" in ended(life, large)["output"]
    assert waiting(life) == []
    unshown = act("merge", repo="app", commit=git("rev-parse", f"samestream/{large}"), into="trunk")
    assert "no coding task has shown" in ask(life, model, unshown)[0]

    task = hand_over(life, model, "add 6")
    output = ended(life, task)["output"]
    assert len(output) > 200_000
    assert output.endswith(git("diff", "trunk", f"samestream/{task}"))
    [merge] = wait_for(lambda: waiting(life))
    assert f"tasks show {task}" in merge["shown"]
    git("commit", "--allow-empty", "-qm", "Go on")
    assert approve(life)["state"] == "done"


def test_a_merge_does_not_bring_back_what_the_owner_has_since_taken_off_the_branch(life, model, git, tmp_path):
    (tmp_path / "repo/mistake").write_text("Oops.\n")
    git("add", ".")
    git("commit", "-qm", "Err")
    ended(life, hand_over(life, model, "add 1"))
    wait_for(lambda: waiting(life))
    git("reset", "-q", "--hard", "HEAD~")
    assert "no coding task has shown" in approve(life)["output"]
    assert not (tmp_path / "repo/mistake").exists()


def test_no_attribute_hides_a_text_from_the_diff_and_the_merge_names_each_binary_file(life, model, git, tmp_path):
    (tmp_path / "repo/.git/info/attributes").write_text("part* -diff\n")
    assert "+A line of part 0." in ended(life, hand_over(life, model, "add 1"))["output"]
    ended(life, hand_over(life, model, "draw logo.png"))
    texts, picture = wait_for(lambda: waiting(life)[1:] and waiting(life))
    assert "not shown" not in texts["shown"]
    assert picture["shown"].endswith("\nnot shown: Binary files /dev/null and b/logo.png differ")


def test_a_chat_app_approves_a_merge_only_if_it_can_show_the_whole_diff(life, model, git, telegram):
    coding_config = life.read("config.toml").partition("[models.main]")[0]
    telegram_chats.connect(life, model, telegram, settings=f"owner = 11\n{coding_config}")
    ended(life, hand_over(life, model, "add 1"))
    ended(life, hand_over(life, model, "add 0"))
    long, short = wait_for(lambda: waiting(life)[1:] and waiting(life))
    telegram_chats.ask(telegram, f"/orders approve {long['seq']}")
    wait_for(lambda: "too long for this app" in dumped(telegram.texts()))
    telegram_chats.ask(telegram, f"/orders approve {short['seq']}")
    wait_for(lambda: waiting(life) == [long])
