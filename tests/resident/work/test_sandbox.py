"""What a command can reach, with a sandbox and without one."""

import getpass
import os
import shutil
import sys

from samestream.work.sandbox import runner
from support.actions import act, approve, ask, processes, site, waiting
from support.life import wait_for


def test_the_sandbox_sees_only_what_the_visit_may(life, model, tmp_path):
    for name in ("workspace/a", "workspace/deep/local_only/b", "skills/s/SKILL.md", "silt/c.md", "../added/d"):
        life.write(name, f"text-of-{name}\n")
    life.configure(model, top=f'[work]\nfolders = ["{tmp_path}"]\ntimeout = 2')
    life.run("grants", "add", "run", "--for", "1h")
    look = act(
        "run",
        command=f"cat a deep/*/b $SKILLS/s/*.md {life.path}/silt/* {life.path}/keys/* {tmp_path}/added/d;"
        " touch e $SKILLS/f",
    )
    with site({}) as server:
        reach = act("run", command=f"bash -c 'echo > /dev/tcp/127.0.0.1/{server.server_port}'")
        endless = act("run", command="setsid sleep 451.0451 & sleep 451.0451"), act("run", command="yes")
        seen, offline, slow, loud = ask(life, model, look, reach, *endless)
    assert [line for line in seen.splitlines() if line.startswith("text-of")] == [
        "text-of-workspace/a",
        "text-of-skills/s/SKILL.md",
        "text-of-../added/d",
    ]
    assert "Read-only" in seen
    assert life.read("keys/persona.key").strip() not in seen
    assert (life.path / "workspace/e").exists()
    assert "refused" in offline
    assert "after 2 seconds" in slow
    assert "failed" in loud
    assert not processes("451.0451")
    assert "text-of" not in ask(life, model, look, trust="instant")[0]
    assert "cat a" not in life.run("log").split("instant")[-1]
    life.write("silt/private/p.md", "Mine.")
    life.run("grants", "add", "run", "network=true", "host=*", "--for", "1h")
    online = act("run", command="true", network=True)
    assert "put to the owner" in ask(life, model, ("read", {"path": "silt/private/p.md"}), online)[1]


def test_a_command_is_stopped_at_its_limits_and_leaves_nothing_behind(life, model):
    life.configure(model, top="[work]\nmemory_mb = 100\nprocesses = 20\ndisk_mb = 20")
    life.run("grants", "add", "run", "--for", "1h")
    memory, forks, one_file, many_files, elsewhere = ask(
        life,
        model,
        act(
            "run",
            command="for n in 1 2 3; do python -c 'import time; a = b\"a\" * 50_000_000; time.sleep(99)' & done; wait",
        ),
        act("run", command="for n in $(seq 30); do sleep 453.0453 & done; wait"),
        act("run", command="head -c 21000000 /dev/zero > /tmp/a"),
        act("run", command="for n in $(seq 20); do head -c 15000000 /dev/zero > /dev/shm/$n; done; sleep 99"),
        act("run", command="touch /a /dev/a /etc/a"),
    )
    assert "more than 100 MB of memory" in memory
    assert "more than 20 processes" in forks
    assert "File size limit" in one_file
    assert "wrote more than 20 MB" in many_files
    assert elsewhere.count("Read-only") == 3
    wait_for(lambda: not processes("453.0453"))
    assert not (life.path / "run/command").exists()


def test_a_command_has_a_name_and_the_owners_programs_but_not_what_lies_beside_them(life, model, tmp_path):
    user = tmp_path / "user"
    texts = {
        ".cargo/bin/direct": "#!/bin/sh\necho ran-direct",
        ".cargo/bin/.env": "text-secret",
        ".cargo/credentials.toml": "text-secret",
        ".local/share/tools/t/bin/linked": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"',
        ".local/share/tools/t/lib/data": "ran-linked\n",
        ".local/share/keyrings/login": "text-secret",
        ".local/share/fonts/own.ttf": "ran-font\n",
        ".ssh/id": "text-secret",
    }
    for name, text in texts.items():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_text(text)
        (user / name).chmod(0o755)
    (user / ".local/bin").mkdir()
    (user / ".local/bin/linked").symlink_to("../share/tools/t/bin/linked")
    (user / "current").symlink_to(".cargo")
    # A command can make this folder, and so must not be able to point it at something.
    planted = life.path / "workspace/bin"
    folders = [user / "current/bin", user / ".local/bin", user, planted]
    life.env |= {"HOME": str(user), "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]])}
    life.run("grants", "add", "run", "--for", "1h")
    look = f"id -un; direct; linked; cat ~/.local/share/fonts/*; grep -rh text- {user}; touch {user}/.cargo/bin/a"
    _, output = ask(life, model, act("run", command=f"ln -s {user}/.ssh bin"), act("run", command=look))
    assert output.splitlines()[1:5] == [getpass.getuser(), "ran-direct", "ran-linked", "ran-font"]
    assert "text-secret" not in output
    assert "Read-only" in output


def test_a_private_turn_leaves_nothing_in_the_workspace_unless_the_owner_allows_that(life, model):
    life.write("silt/private/p.md", "Mine.")
    go_private = "read", {"path": "silt/private/p.md"}
    ask(life, model, go_private, act("run", command="touch a", hosts=["site.test"]))
    assert "name `workspace` as `folder`" in approve(life)["output"]
    ask(life, model, go_private, act("run", command="touch b", folder="workspace"))
    assert approve(life)["changed"] == [f"{life.path}/workspace/b"]
    assert not (life.path / "workspace/a").exists()


def test_without_a_sandbox_each_command_needs_an_order(life, model, tmp_path):
    life.env["PATH"] = str(tmp_path)
    life.run("grants", "add", "run", "--for", "1h")
    ask(life, model, act("run", command="echo hello"))
    [order] = waiting(life)
    assert order["shown"].startswith("NO SANDBOX")
    assert "only be approved once" in life.fails("orders", "approve", str(order["seq"]), "--for", "1h")
    assert approve(life)["output"] == "hello"
    assert "No sandbox" in ask(life, model, act("run", command=":"), trust="instant")[0]


def test_the_sandbox_under_test_is_real():
    assert sys.platform != "linux" or shutil.which("bwrap"), "Install bubblewrap."


def test_doctor_says_how_to_get_a_sandbox_where_apparmor_forbids_it(tmp_path, monkeypatch):
    restriction = tmp_path / "restriction"
    monkeypatch.setattr(runner, "is_available", lambda: False)
    monkeypatch.setattr(runner, "APPARMOR_RESTRICTION", restriction)
    assert "AppArmor" not in runner.describe_state()
    restriction.write_text("1\n")
    assert "flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/" in runner.describe_state()
