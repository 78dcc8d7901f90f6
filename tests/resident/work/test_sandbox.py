"""What a command can reach, with a sandbox and without one."""

import shutil
import sys

from support.actions import act, approve, ask, processes, site, waiting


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
