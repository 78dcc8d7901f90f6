"""A short run of benchmarks/faults.py: each kind of fault once, and a run without fencing that must fail."""

import sys

import pytest

import faults
from verdict import check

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
