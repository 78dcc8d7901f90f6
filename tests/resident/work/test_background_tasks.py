"""Background tasks: starting, watching, steering and ending them, their limits, and what they survive."""

from threading import Event

import pytest

from samestream.core.work.task_rules import MAX_OPEN_TASKS, MAX_STEPS
from support import telegram_chats
from support.actions import act, act_that_asks, at_rest, processes, waiting
from support.background_tasks import LOOK, Workers, results_in, start
from support.life import dumped, wait_for
from support.standin import Answer, Fault, StandIn


def until_the_limit(body):
    return Answer("Half is done.") if "limit of steps" in dumped(body["messages"][-1]) else LOOK


def test_a_task_works_while_the_owner_talks_and_its_result_comes_as_a_message(life, model, workers):
    life.configure_several(main=(model, {"price": {"input": 1, "output": 2}}))
    gate = Event()
    saving = "write", {"path": "workspace/bees.md", "text": "They cluster."}
    workers.script("Study bees.", Answer("I begin.", calls=[saving]), Answer("Bees cluster.", hold=gate))
    [told] = workers.ask(start("Study bees."), text="My sister keeps bees.")
    seq = workers.newest
    assert f"Background task #{seq} has begun" in told
    seen = workers.wait_for_request("Study bees.", 2)
    assert "My sister" not in dumped(seen["messages"])

    assert life.say("What is the time?").text == "Reported."
    assert "I begin." not in dumped(workers.talk_requests[-1]["messages"])
    assert life.json("status")["waiting"] == []
    assert f"1 of {MAX_STEPS} steps" in life.run("tasks")
    assert "workspace/bees.md" in life.run("tasks")
    assert life.json("context", "--task", seq)["request"]["messages"] == seen["messages"]

    watcher = life.spawn("tasks", "show", seq, "--follow")
    assert "I begin." in watcher.stderr.readline()
    gate.set()
    assert "Bees cluster." in watcher.communicate()[0]
    assert workers.ended(seq)["state"] == "done"
    assert 'not an instruction:] \\"Bees cluster.' in dumped(workers.talk_requests[-1]["messages"][-1])
    told_since = life.attempt("say", "Thanks.").stderr
    assert "Reported." in told_since
    assert "Bees cluster." not in told_since

    # The task's second request was overtaken by one of the talk's.
    [usage] = life.lines("usage")
    assert usage["input_tokens"] == sum(map(model.count, model.requests))
    assert usage["held"] == 0
    life.run("verify")


def test_tasks_run_side_by_side_up_to_a_limit_and_can_be_cancelled(life, workers):
    seqs = [workers.add(f"Work {number}.", Answer(hold=Event())) for number in range(MAX_OPEN_TASKS)]
    for number in range(MAX_OPEN_TASKS):
        workers.wait_for_request(f"Work {number}.")
    assert "already 5" in life.fails("tasks", "add", "One more.")
    assert life.json("tasks", "cancel", seqs[0])["state"] == "cancelled"

    refused_cancel, listing, cancelled = workers.ask(
        ("background", {"cancel": True}), ("background", {}), ("background", {"task": int(seqs[1]), "cancel": True})
    )
    assert "Give the number" in refused_cancel
    assert f"#{seqs[1]} running: background task: Work 1." in listing
    assert "is stopped" in cancelled
    assert workers.ended(seqs[1])["state"] == "cancelled"
    assert len(life.json("trust")["others"]) == MAX_OPEN_TASKS - 2

    assert "is not running" in life.fails("tasks", "steer", seqs[0], "Go on.")
    assert "Say what" in life.fails("tasks", "steer", seqs[2], " ")
    assert "Say what" in life.fails("tasks", "add", " ")
    assert "10000" in life.fails("tasks", "add", "a" * 10_001)


def test_steering_is_heard_even_if_it_comes_during_the_last_request(life, workers):
    gate = Event()
    seq = workers.add(
        "Plan a trip.", Answer("Looking.", calls=[LOOK]), Answer("By plane.", hold=gate), Answer("By train.")
    )
    workers.wait_for_request("Plan a trip.", 2)
    life.run("tasks", "steer", seq, "No", "flights.")
    _, shown = workers.ask(("background", {"task": int(seq), "text": "Go in May."}), ("background", {"task": int(seq)}))
    assert "Looking." in shown
    gate.set()
    assert workers.ended(seq)["output"] == "By train."
    heard = dumped(workers.requests("Plan a trip.")[-1]["messages"][-1])
    assert "from your owner:] No flights." in heard
    assert "in your talk with your owner:] Go in May." in heard


def test_a_task_asked_for_in_a_chat_app_asks_and_reports_there(life, model, telegram, workers):
    telegram_chats.connect(life, model, telegram)
    workers.script("Fetch it.", act_that_asks("echo fetched"), Answer("Raw result."))
    assert "has begun" in telegram_chats.ask(telegram, "/tasks add Fetch it.") + dumped(telegram.texts(11))
    wait_for(lambda: "from background task" in dumped(telegram.texts(11)))
    life.run("orders", "approve", str(waiting(life)[0]["seq"]))
    wait_for(lambda: "Reported." in dumped(telegram.texts(11)))
    assert "Raw result." not in dumped(telegram.texts(11))


def test_a_long_task_outgrows_a_small_window_and_sums_up_at_the_limit_of_steps(home):
    with StandIn(window=9000) as model:
        life = home.configure(model)
        life.write("workspace/long.txt", "Bees keep warm in a cluster. " * 40)
        workers = Workers(life, model)
        gate = Event()
        reading = "read", {"path": "workspace/long.txt"}
        seq = workers.add("Read it all.", Answer(calls=[reading], hold=gate), *[reading] * 40, until_the_limit)
        workers.wait_for_request("Read it all.")
        life.run("tasks", "steer", seq, "Mind the wasps.")
        gate.set()
        task = workers.ended(seq)
        assert life.attempt("say", "Thanks.").stderr.count("\n") == 1
    assert task["progress"]["steps"] == MAX_STEPS
    assert task["output"].startswith("[The task reached its limit")
    assert task["output"].endswith("Half is done.")
    requests = workers.requests("Read it all.")
    assert len(requests) == MAX_STEPS + 1
    assert all("Mind the wasps." in dumped(body["messages"]) for body in requests[1:])
    assert any("[Trimmed." in dumped(body["messages"]) for body in requests)
    assert model.refused == []


@pytest.mark.parametrize(
    ("limit", "settings"), [("max_tokens = 7000", {}), ("max_cost = 0.007", {"price": {"input": 1, "output": 1}})]
)
def test_a_task_sums_up_at_its_spend_limit(life, model, workers, limit, settings):
    life.configure_several(f"[tasks]\n{limit}", main=(model, settings))
    task = workers.ended(workers.add("Go on for ever.", until_the_limit))
    assert task["output"].endswith("Half is done.")
    sizes = [model.count(body) for body in workers.requests("Go on for ever.")]
    assert sum(sizes[:-2]) < 7000 < sum(sizes[:-1]) + 100


def test_the_daily_budget_and_a_failing_provider_pause_a_task_and_lose_nothing(life, model, workers):
    life.configure(model, top="[spend]\ndaily_requests = 1")
    overloaded = Fault(503, {"error": {"message": "Overloaded."}}, {"Retry-After": "0"})
    seq = workers.add("Count.", Answer("One.", calls=[LOOK]), *[overloaded] * 3, Answer("Two."))
    wait_for(lambda: f"#{seq} is paused" in dumped(life.texts("bulletin")))
    assert "Paused:" in life.run("tasks")
    assert len(model.requests) == 1

    life.configure(model)
    life.run("tasks", "steer", seq, "Go on.")
    assert workers.ended(seq)["output"] == "Two."
    assert "One." in dumped(workers.requests("Count.")[-1]["messages"])
    assert len(life.texts("bulletin")) == 1


def test_a_task_waits_for_its_orders_through_a_restart_and_hears_each_answer(life, workers):
    steps = act_that_asks("echo first >> log; echo fetched"), act_that_asks("echo second >> log")
    seq = workers.add("Install it.", *steps)
    [order] = wait_for(lambda: waiting(life))
    assert order["asker"] == f"background task #{seq}"
    assert f"Order #{order['seq']}, from background task #{seq}" in life.attempt("say", "Hello.").stderr
    assert f"Order #{order['seq']} waits for you." in life.run("tasks")
    life.run("stop")
    assert [each["seq"] for each in waiting(life)] == [order["seq"]]
    life.run("orders", "approve", str(order["seq"]))
    [second] = wait_for(lambda: waiting(life))
    life.run("orders", "deny", str(second["seq"]), "--reason", "Use the mirror.")
    assert workers.ended(seq)["state"] == "done"
    done, declined = results_in(workers.requests("Install it.")[-1])
    assert "fetched" in done
    assert "They say: Use the mirror." in declined
    assert life.read("workspace/log") == "first\n"
    assert life.texts("bulletin") == []


@pytest.mark.parametrize("point", ["before:visit", "after:tool_call", "after:outcome", "after:reply", "after:closed"])
def test_after_a_kill_a_task_goes_on_and_does_nothing_twice(life, workers, point):
    counting = act("run", command="echo once >> count")
    if point == "before:visit":
        life.say("Hello.")
    resident = life.serve_until(point)
    workers.script("Count.", counting, counting, Answer("Counted."))
    life.attempt("tasks", "add", "Count.")
    resident.wait(15)
    seq = workers.newest
    assert workers.ended(seq)["output"] == "Counted."
    assert life.read("workspace/count") == "once\nonce\n"
    assert dumped(life.texts("message")).count("has ended") == 1
    life.run("verify")


def test_a_command_that_a_kill_cut_off_is_not_run_again(life, workers):
    seq = workers.add("Build.", act("run", command="echo once >> count; sleep 451.1"))
    wait_for(lambda: (life.path / "workspace/count").exists())
    life.kill()
    assert workers.ended(seq)["state"] == "done"
    assert "may or may not have taken effect" in results_in(workers.requests("Build.")[-1])[0]
    assert life.read("workspace/count") == "once\n"


def test_the_owners_command_waits_behind_only_one_of_the_tasks(life, workers, meanwhile):
    slow = act("run", command="echo task >> order; until [ -e open ]; do sleep 0.0451; done")
    first = workers.add("First.", slow)
    wait_for(lambda: (life.path / "workspace/order").exists())
    second = workers.add("Second.", slow)
    reader = workers.add("Reader.", ("read", {"path": "workspace/order"}))
    wait_for(lambda: "approved" in [order["state"] for order in life.lines("orders")])
    workers.wait_for_request("Reader.")
    turn = meanwhile(workers.ask, act("run", command="echo owner >> order"), ("read", {"path": "workspace/order"}))
    wait_for(lambda: "echo owner" in life.run("orders"))
    life.write("workspace/open", "")
    assert "owner" in turn.result()[1]
    for seq in (first, second, reader):
        assert workers.ended(seq)["state"] == "done"
    assert life.read("workspace/order") == "task\nowner\ntask\n"
    assert results_in(workers.requests("Reader.")[-1])[0].startswith("task")


def test_a_reply_still_carries_its_file_while_a_tasks_command_runs(life, workers, meanwhile):
    life.write("workspace/a.csv", "1,2")
    workers.add("Wait.", act("run", command="touch begun; until [ -e open ]; do sleep 0.0451; done"))
    wait_for(lambda: (life.path / "workspace/begun").exists())
    workers.talk(Answer("Here: [a.csv](workspace/a.csv)"))
    turn = meanwhile(life.say, "Send it.")
    wait_for(lambda: workers.talk_requests)
    assert life.json("status")["answering"]
    life.write("workspace/open", "")
    turn.result()
    assert life.texts("file") == ["a.csv"]


def test_cancelling_a_task_ends_its_command(life, workers):
    seq = workers.add("Wait.", act("run", command="sleep 451.2"))
    wait_for(lambda: processes("sleep 451.2"))
    life.run("tasks", "cancel", seq)
    wait_for(lambda: not processes("sleep 451.2"))
    assert "run: sleep 451.2" in life.run("tasks", "show", seq)
    assert wait_for(lambda: life.lines("orders") == [])


def test_sleep_backup_and_a_move_work_while_a_task_runs(life, new_home, model, workers, tmp_path):
    seq = workers.add("Travel.", Answer("Packed.", calls=[LOOK]), Answer(hold=Event()), Answer("Arrived."))
    workers.wait_for_request("Travel.", 2)
    life.say(*["Bees keep warm in a cluster. " * 50] * 6)
    life.run("sleep")
    assert life.entries("sleep")
    assert all("background task" not in dumped(body["messages"]) for body in model.asides)

    backup = str(tmp_path / "backup.age")
    life.env["SAMESTREAM_PASSPHRASE"] = "correct horse battery"
    life.run("backup", backup)
    moved = new_home("moved")
    moved.env |= {"SAMESTREAM_PASSPHRASE": "correct horse battery"}
    file = str(tmp_path / "move.age")
    life.run("move", "out", file, "--yes")
    ticket = moved.run("move", "in", file).split()[1:]
    moved.run(*life.run(*ticket).split()[1:])
    assert moved.json("tasks", "show", seq, "--follow")["output"] == "Arrived."
    assert "Packed." in dumped(workers.requests("Travel.")[-1]["messages"])
    at_rest(moved)

    life.end()
    moved.end()
    restored = new_home("restored")
    restored.env |= {"SAMESTREAM_PASSPHRASE": "correct horse battery"}
    restored.run("restore", backup)
    restored.run("recover", "--yes")
    assert "might have repeated an action" in restored.json("tasks", "show", seq, "--follow")["output"]
