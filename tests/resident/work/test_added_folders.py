"""The owner's own folders: reading them, and changing them by an order."""

import socket
import sys
import tempfile

import pytest

from support.actions import act, approve, ask, waiting
from support.life import KEY, dumped, wait_for

BROKEN = b"\xef\xbb\xbfdef add(a, b):\r\n    return a - b\r\n"
TEST = "import unittest, maths\nclass T(unittest.TestCase):\n    def test(self): assert maths.add(1, 2) == 3\n"


@pytest.fixture
def project(life, model, tmp_path):
    """A project with a failing test, which the config adds as `~/project`."""
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    (folder / "maths.py").write_bytes(BROKEN)
    (folder / "test_maths.py").write_text(TEST)
    life.env["HOME"] = str(tmp_path)
    life.configure(model, top='[work]\nfolders = ["~/project", "~/missing"]')
    life.run("grants", "add", "run", "--for", "1h")
    return folder


def read(path):
    return "read", {"path": str(path)}


def write(path, text, old=""):
    return "write", {"path": str(path), "text": text, "old": old}


def test_a_failing_test_is_fixed_with_one_approval_and_that_can_be_undone(life, model, project):
    run_tests = act("run", command=f"cd {project} && python -m unittest")
    fix = write("~/project/maths.py", "a + b", old="a - b")
    listing, failing, source, fixing = ask(life, model, read(project), run_tests, read("~/project/maths.py"), fix)
    assert f"to change one): {project}\n" in model.requests[0]["messages"][0]["content"]
    assert listing.split() == ["maths.py", "test_maths.py"]
    assert "FAILED" in failing
    assert "a - b" in source
    assert "put to the owner" in fixing
    assert waiting(life)[0]["shown"] == f"write: {project}/maths.py\n- a - b\n+ a + b"
    assert (project / "maths.py").read_bytes() == BROKEN

    receipt = approve(life)
    assert receipt["changed"] == [f"{project}/maths.py"]
    assert (project / "maths.py").read_bytes() == BROKEN.replace(b"-", b"+")
    assert "OK" in ask(life, model, run_tests)[0]
    life.run("undo", str(receipt["seq"]))
    assert (project / "maths.py").read_bytes() == BROKEN


def test_a_command_changes_a_folder_only_if_it_names_it_and_one_grant_covers_writing_too(life, model, project):
    unnamed, named = ask(
        life, model, act("run", command=f"touch {project}/a"), act("run", command="touch a", folder="~/project")
    )
    assert "only if it names that as `folder`" in unnamed
    assert "put to the owner" in named
    assert waiting(life)[0]["lendable"] == f"run folder={project}"
    approve(life, "--for", "1h")
    assert (project / "a").exists()

    assert "is written" in ask(life, model, write(project / "new/deep/b.txt", "b"))[0]
    assert (project / "new/deep/b.txt").read_text() == "b"
    [output] = ask(life, model, act("run", command="touch c ../d", folder=f"{project}/new"))
    assert "'../d': Read-only" in output
    for receipt in life.lines("receipts")[:2]:
        life.run("undo", str(receipt["seq"]))
    assert sorted(each.name for each in project.iterdir()) == ["a", "maths.py", "test_maths.py"]


def test_nothing_leads_out_of_a_folder_or_into_it_from_a_narrow_visit(life, model, project, tmp_path):
    life.run("grants", "add", "run", "folder=~/project", "--for", "1h")
    life.write("secrets.toml", f'A_API_KEY = "{KEY}"')
    (tmp_path / "outside").write_text("text-outside")
    (project / "link").symlink_to(tmp_path / "outside")
    (project / "up").symlink_to(tmp_path)
    (project / "loop").symlink_to("loop")
    (project / ".env").write_text(f"KEY={KEY}\n")
    ways_out = ["link", "up/outside", "../outside", "loop/../link", "up/home/secrets.toml"]
    said = ask(life, model, *(read(f"{project}/{way}") for way in ways_out))
    said += ask(life, model, *(write(f"{project}/{way}", "x") for way in ways_out))
    assert [each for each in said if "out of reach" not in each and "cannot be used" not in each] == []
    assert (tmp_path / "outside").read_text() == "text-outside"

    refused = ask(
        life,
        model,
        act("run", command=":", folder=f"{project}/up"),
        write(project / "maths.py", "x", old="absent"),
        read(project / ".env"),
        write(project / ".env", "KEY=[secret]\nMORE=1\n"),
    )
    assert "not a folder that this visit may change" in refused[0]
    assert "is not in that file" in refused[1]
    assert refused[2].strip() == "KEY=[secret]"
    assert "cannot be written there" in refused[3]

    model.requests.clear()
    look = read("~/project/maths.py"), act("run", command="cat /*/*/*/*/project/maths.py")
    ask(life, model, *look, trust="instant")
    assert "a - b" not in dumped(model.requests)
    assert str(project) not in dumped(model.requests)


def test_a_home_within_a_named_folder_stays_closed(life, model, tmp_path):
    life.configure(model, top=f'[work]\nfolders = ["{tmp_path}"]')
    life.run("grants", "add", "run", f"folder={tmp_path}", "--for", "1h")
    command = "cat home/config.toml; touch a /workspace/b home/c"
    output, config = ask(
        life, model, act("run", command=command, folder=str(tmp_path)), read(life.path / "config.toml")
    )
    assert "config.toml: No such file" in output
    assert "out of reach" in config
    assert life.lines("receipts")[0]["changed"] == [f"{tmp_path}/a", f"{life.path}/workspace/b"]


@pytest.mark.parametrize("name", ["workspace", "silt"])
def test_a_folder_of_the_home_that_is_a_link_into_an_added_one_stays_closed_there(life, model, tmp_path, name):
    folder = tmp_path.resolve() / "documents"
    local_file = folder / "linked/local_only/a.md"
    local_file.parent.mkdir(parents=True)
    local_file.write_text("text-local")
    (folder / "b.md").write_text("text-open")
    if (life.path / name).exists():
        (life.path / name).rmdir()
    (life.path / name).symlink_to(folder / "linked")
    life.configure(model, top=f'[work]\nfolders = ["{folder}"]', local=False)
    life.run("grants", "add", "run", f"folder={folder}", "--for", "1h")

    search = f"grep -r text- . {folder}"
    changes = f"echo changed > {local_file}; touch /workspace/made"
    found, found_in_named, read_out = ask(
        life,
        model,
        act("run", command=search),
        act("run", command=f"{search}; {changes}", folder=str(folder)),
        read(local_file),
    )
    assert "text-open" in found
    assert "text-open" in found_in_named
    assert "out of reach" in read_out
    assert "text-local" not in dumped(model.requests)
    assert local_file.read_text() == "text-local"
    assert (life.path / "workspace/made").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="macOS refuses every socket by its profile.")
def test_a_programs_socket_in_a_folder_is_covered(life, model):
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/a socket")
        server.listen()
        life.configure(model, top=f'[work]\nfolders = ["{folder}"]')
        life.run("grants", "add", "run", "--for", "1h")
        assert "character special" in ask(life, model, act("run", command=f"stat -c %F {folder}/*"))[0]


def test_no_tool_opens_a_folder_that_a_running_command_can_change(life, model, project):
    life.write("workspace/a", "a")
    ask(life, model, act("run", command="touch began; sleep 60", folder=str(project)))
    order = str(waiting(life)[0]["seq"])
    life.run("orders", "approve", order)
    wait_for((project / "began").exists)
    said = ask(life, model, read(project / "maths.py"), read("workspace/a"), write("workspace/a", "b"))
    assert [each for each in said if "still running" not in each] == []

    life.run("orders", "cancel", order)
    life.run("undo", order)
    assert not (project / "began").exists()
    assert ask(life, model, read("workspace/a")) == ["a"]
