"""The checker of benchmarks/faults.py can fail, and names the promise that was broken."""

import pytest

from verdict import Call, Commit, Fault, History, check

SPEED = "takeover within two lease periods"


def broken(history):
    return {promise: breaches for promise, breaches in check(history).items() if breaches}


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
