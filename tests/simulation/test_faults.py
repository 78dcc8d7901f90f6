"""A short run of benchmarks/faults.py: each kind of fault once, and the proof that its checker can fail."""

import sys

import pytest

import faults
from verdict import Call, Commit, Fault, History, check

pytestmark = [pytest.mark.sqlite_only, pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc/uptime")]

LEASE = 2
SPEED = "takeover within two lease periods"


def broken(history):
    return {promise: breaches for promise, breaches in check(history).items() if breaches}


@pytest.mark.usefixtures("database_server")
def test_every_kind_of_fault_leaves_one_writer_and_every_message_answered_once(tmp_path):
    history = faults.run(tmp_path, faults.KINDS, 3, LEASE, seed=1, brief=True)
    assert broken(history).keys() <= {SPEED}, broken(history)
    assert len({each.node for each in history.commits}) > 1
    assert any(call.reply for call in history.calls)


@pytest.mark.usefixtures("database_server")
def test_without_fencing_the_checker_finds_a_writer_that_has_no_lease(tmp_path):
    """It is alone, since a standby may take over before the first such write."""
    history = faults.run(tmp_path, ["lost renewals"], 1, LEASE, seed=1, fenced=False, brief=True)
    assert "no write after the lease ran out" in broken(history)


SOUND = History(
    lease=1,
    faults=[Fault("kill", "a", True, 1.5)],
    outages=[(2, 5)],
    commits=[Commit(0, "a", 1, 0, False), Commit(1, "a", 1, 1, False), *(Commit(6, "b", 2, n, False) for n in (0, 2))],
    calls=[Call("Hi", 0, 6, 1, "a", 2)],
    messages={1: "Hi"},
    endings={2: ("reply", (1,))},
    unsound="",
    complaints=[],
    ended=6,
)


@pytest.mark.parametrize(
    ("change", "promise"),
    [
        ({"commits": [*SOUND.commits, Commit(6, "a", 1, 3, False)]}, "no write after another node took the lease"),
        ({"messages": {}}, "no acknowledged message lost"),
        ({"messages": {1: "Hi", 3: "Hi"}, "endings": {2: ("reply", (1, 3))}}, "no message stored twice"),
        ({"endings": SOUND.endings | {3: ("reply", (1,))}}, "each answered once"),
        ({"endings": {2: ("failure", (1,))}}, "each answered once"),
        ({"outages": []}, SPEED),
        ({"ended": 9}, SPEED),
    ],
)
def test_the_checker_names_the_promise_that_a_history_breaks(change, promise):
    assert not broken(SOUND)
    assert list(broken(SOUND._replace(**change))) == [promise]
