"""Tools from other people's MCP servers, and skills."""

import json
import sys

from samestream.agent.tools.registry import TOOLS
from support.actions import act, approve, ask, processes
from support.life import KEY, dumped, wait_for


def test_a_third_partys_mcp_server_is_driven_under_the_same_grants(life, model):
    program = json.dumps([sys.executable, "-m", "mcp_server_time", "--local-timezone", "Etc/GMT+11"])
    life.configure(
        model, top=f'[mcp.time]\ncommand = {program}\nrisk = "low"\n[mcp.gone]\ncommand = ["no-such-program"]'
    )
    given = {"source_timezone": "UTC", "time": "09:00", "target_timezone": "Asia/Shanghai"}
    found, gone, _ = ask(
        life, model, ("actions", {"query": "convert"}), act("gone.a"), act("time.convert_time", **given)
    )
    assert "time.convert_time" in found
    assert "target_timezone" in found
    assert "server gone failed" in gone
    done = approve(life, "--for", "1h")
    assert "17:00" in done["output"]
    assert "GMT+11" not in done["shown"]
    said = ask(
        life, model, act("time.convert_time", **given | {"time": "x"}), act("time.get_current_time", timezone="UTC")
    )
    assert "failed" in said[0]
    assert "put to the owner" in said[1]
    assert processes("Etc/GMT+11")
    life.kill()
    wait_for(lambda: not processes("Etc/GMT+11"))


def test_200_tools_and_skills_do_not_grow_the_fixed_prompt(home, model, other):
    from support.standin.tools import many_tools

    home.write("secrets.toml", f'T = "{KEY}"')
    for n in range(200):
        home.write(f"skills/skill-{n}/SKILL.md", f"---\nname: skill-{n}\ndescription: Does thing{n}.\n---\nSteps.")
    home.write(
        "skills/bees/skill.md", "\ufeff\r\n---\r\nName: bees\r\nDescription: Use when: hives swarm\r\n---\r\nwombat99"
    )
    with many_tools(200, KEY) as url:
        top = f'[mcp.many]\nurl = "{url}"\ntoken_env = "T"\n[search]\nbase_url = "{url}"\n'
        top += '[agents.a]\ncommand = ["a"]\n[repos.r]\npath = "r"\n'
        top += f'[channels.telegram]\nbase_url = "{url}"\n' + "".join(
            f'[actions.action-{n}]\ncommand = ["true"]\n' for n in range(200)
        )
        home.configure_several(top, a=(model, {}), b=(other, {}))
        said = ask(
            home,
            model,
            ("actions", {"query": "swarm"}),
            ("read", {"path": "skills/bees/skill.md"}),
            ("actions", {"query": "many.tool_77"}),
            act("many.tool_77", x=2),
        )
        assert "Use when: hives swarm" in said[0]
        assert "wombat99" in said[1]
        assert said[2].startswith("many.tool_77")
        assert approve(home)["output"] == "79"
    first = model.requests[0]
    assert len(dumped([first["messages"][0], first["tools"]]).encode()) < 10_000
    assert len(first["tools"]) == len(TOOLS)
    assert '"background"' in dumped(first["tools"])


def test_a_proposed_skill_is_installed_by_an_order(life, model):
    text = "\ufeff---\r\nname: bees\r\ndescription: >\r\n  Hives.\r\n---\r\nSteps."
    said = ask(
        life,
        model,
        *(
            act("install_skill", name=name, text=each)
            for name, each in [("../a", text), ("a", "Steps."), ("bees", text)]
        ),
    )
    assert "do not fit" in said[0]
    assert "front matter" in said[1]
    assert not (life.path / "skills/bees").exists()
    done = approve(life)
    assert "Hives." in ask(life, model, ("actions", {}))[0]
    assert "Skills: bees" in dumped(model.requests[-1]["tools"])
    life.run("undo", str(done["seq"]))
    assert not (life.path / "skills/bees").exists()
