"""Attachments as files that a command can open."""

import hashlib
import re
import sys

import pytest
from PIL import Image

from support.actions import act, approve, ask, at_rest
from support.life import KEY, dumped, wait_for
from support.standin import Answer

SHOW_ALL = act("run", command="cat attachments/*/*")


@pytest.fixture
def attach(life, model, tmp_path):
    """A function that sends a file, and returns the path at which the model is told that a command finds it."""
    life.run("grants", "add", "run", "--for", "1h")

    def send(name, data, *options):
        (tmp_path / name).write_bytes(data)
        model.requests.clear()
        life.run("say", "Here it is.", "--attach", str(tmp_path / name), *options)
        return re.findall(r'can open all of it: "(.*?)"', model.requests[0]["messages"][-1]["content"])[-1]

    return send


def test_a_large_table_is_charted_with_nothing_to_install(life, model, attach):
    table = b"\xef\xbb\xbfday,sold\r\n" + b"".join(b"%d,%d\r\n" % (n, n % 7) for n in range(600_000))
    assert len(table) > 5 * 2**20
    path = attach("销售 sales.csv", table)
    chart = (
        "import sys, numpy, matplotlib.pyplot as plt; days, sold = numpy.loadtxt(sys.argv[1], skiprows=1, "
        "delimiter=chr(44), unpack=True); plt.hist(sold); plt.savefig('chart.png')"
    )
    found, charted, read = ask(
        life,
        model,
        act("run", command='find . -name "*sales*.csv" -exec sha256sum {} +'),
        act("run", command=f'python -c "{chart}" "{path}"'),
        ("read", {"path": path}),
    )
    assert hashlib.sha256(table).hexdigest() in found
    assert "done" in charted
    assert read.splitlines()[1:3] == ["day,sold", "0,0"]  # The first line says that only the start can be read.
    assert Image.open(life.path / "workspace/chart.png").size == (640, 480)
    assert [each.name for each in (life.path / "workspace").iterdir()] == ["chart.png"]


def test_a_file_of_any_kind_is_whole_but_for_a_secret_and_cannot_be_changed(life, model, attach):
    life.write("secrets.toml", f'A_API_KEY = "{KEY}"')
    life.write("workspace/attachments/mine", "the owner's own")
    binary = attach("a.bin", b"\0\xff\1")
    text = attach("b.txt", f"key={KEY}".encode())
    command = f"od -An -tx1 {binary}; rev {text}; cat attachments/mine; rm {binary}"
    [output] = ask(life, model, act("run", command=command))
    assert "00 ff 01" in output
    assert "]terces[=yek" in output
    assert "the owner's own" in output
    assert "Read-only" in output
    assert [each.name for each in (life.path / "workspace/attachments").iterdir()] == ["mine"]


def test_a_turn_finds_only_the_attachments_that_it_may_hear(life, model, attach, tmp_path):
    paths = [attach("open.txt", b"text-open "), attach("forgotten.txt", b"text-forgotten ")]
    life.run("forget", str(life.entries("message")[-1]["seq"]), "--yes")
    paths.append(attach("session.txt", b"text-session ", "--trust", "session"))
    paths.append(attach("private.txt", b"text-private "))
    model.script(Answer(calls=[("take_back", {"how": "private", "last": 1})]), Answer("Kept."))
    life.say("Keep that private.")
    by_name = act("run", command=f"cat {' '.join(paths)} attachments/*/*")
    assert set(re.findall(r"text-\w+", ask(life, model, by_name)[0])) == {"text-open"}
    assert "text-" not in ask(life, model, by_name, trust="session")[0]

    (tmp_path / "instant.txt").write_text("text-instant")
    model.script(Answer(calls=[by_name]), Answer("Seen."))
    life.run("say", "Look.", "--attach", str(tmp_path / "instant.txt"), "--trust", "instant")
    assert re.findall(r"text-\w+", model.requests[-1]["messages"][-1]["content"]) == ["text-instant"]
    wait_for(lambda: not life.files_holding("text-instant"))


def test_an_older_attachment_is_there_for_a_command_that_names_it(life, model, attach, tmp_path):
    oldest = attach("oldest.txt", b"text-oldest")
    for _ in range(2):
        attach("a.txt", b"a", *["--attach", str(tmp_path / "a.txt")] * 9)
    unnamed, named = ask(life, model, SHOW_ALL, act("run", command=f"cat {oldest}"))
    assert "a" * 20 in unnamed
    assert "text-oldest" not in unnamed
    assert "text-oldest" in named


def test_an_erase_reaches_the_copy_of_a_running_command_and_what_was_printed_of_it(life, model, attach):
    path = attach("a.txt", b"wombat99")
    message = str(life.entries("message")[-1]["seq"])
    assert "99tabmow" in ask(life, model, act("run", command=f"rev {path}"))[0]
    ask(life, model, act("run", command="touch began; sleep 60", hosts=["site.test"]))
    life.run("orders", "approve", str(life.lines("orders")[0]["seq"]))
    wait_for((life.path / "workspace/began").exists)
    assert "a.txt" in life.files_holding("wombat99")
    life.run("erase", message, "--yes")
    assert life.files_holding("wombat99") == []
    assert "99tabmow" not in dumped(life.entries())


def take_back(life, model, how, message):
    """Erase or forget a message, or have the agent make it private."""
    if how == "private":
        ask(life, model, ("take_back", {"how": how, "ids": [f"#{message}"]}), text="Keep that private.")
        for order in life.lines("orders"):
            if order["action"] == "take_back":
                life.run("orders", "approve", str(order["seq"]))
        wait_for(lambda: life.entries("seclusion"))
    else:
        life.run(how, str(message), "--yes")


@pytest.mark.parametrize("how", ["erase", "forget", "private"])
def test_what_a_script_printed_or_listed_goes_with_the_attachment(life, model, attach, how):
    path = attach("payroll.txt", b"wombat99")
    message = life.entries("message")[-1]["seq"]
    life.write("workspace/s.py", f"print(open('{path}').read()[::-1])")
    printed, listed, _ = ask(
        life,
        model,
        act("run", command="python s.py"),
        act("run", command="ls -R"),
        act("run", command="echo unrelated | rev"),
    )
    assert "99tabmow" in printed
    assert "payroll" in listed
    take_back(life, model, how, message)
    life.say("Hello again.")
    assert "99tabmow" not in dumped(model.requests[-1])
    assert "payroll" not in dumped(model.requests[-1])
    assert ("detalernu" in dumped(model.requests[-1])) == (sys.platform == "linux")
    if how == "erase":
        assert life.files_holding("99tabmow") == []


@pytest.mark.parametrize("how", ["erase", "forget", "private"])
def test_the_output_is_left_out_if_the_attachment_is_taken_back_while_the_command_runs(life, model, attach, how):
    attach("a.txt", b"wombat99")
    message = life.entries("message")[-1]["seq"]
    command = "rev attachments/*/*; touch began; until [ -e go ]; do sleep 0.1; done"
    ask(life, model, act("run", command=command, hosts=["site.test"]))
    order = str(life.lines("orders")[0]["seq"])
    life.run("orders", "approve", order)
    wait_for((life.path / "workspace/began").exists)
    take_back(life, model, how, message)
    life.write("workspace/go", "")
    assert life.json("orders", "show", order, "--follow")["state"] == "done"
    at_rest(life)
    assert "The output is left out" in life.run("orders", "show", order)
    assert life.files_holding("99tabmow") == []


@pytest.mark.parametrize("how", ["erase", "forget"])
def test_an_order_goes_with_its_outcome_and_with_the_name_of_the_attachment(life, model, attach, how):
    ask(life, model, act("run", command="rev attachments/*/* # older", hosts=["site.test"]))
    path = attach("payroll.txt", b"wombat99")
    message = life.entries("message")[-1]["seq"]
    approve(life)
    assert "99tabmow" in dumped(model.requests[-1])
    ask(
        life,
        model,
        act("run", command=f"wc -c < {path} > named"),
        act("run", command="cat attachments/*/* | wc -c > opened"),
        act("run", command="touch unrelated"),
        act("run", command=f"wc {path}", hosts=["site.test"]),
    )
    take_back(life, model, how, message)
    receipts = life.lines("receipts")
    kept = [("done", "run: touch unrelated")] if sys.platform == "linux" else []
    assert [(each["state"], each["shown"]) for each in receipts] == kept
    assert life.lines("orders") == []
    for receipt in receipts:
        life.run("undo", str(receipt["seq"]))
        assert not (life.path / "workspace/unrelated").exists()

    life.say("Hello again.")
    for words in ("payroll", "99tabmow"):
        assert words not in dumped(model.requests[-1])
        assert how == "forget" or life.files_holding(words) == []
