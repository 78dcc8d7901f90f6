"""The action that makes a job."""

from types import SimpleNamespace

import pytest

from samestream.errors import RequestError
from samestream.home.config import Config
from samestream.work.actions.jobs import ScheduleAction
from support.entry_builders import contract


def test_a_job_that_would_report_to_a_group_is_refused_in_the_words_that_were_given():
    action_context = SimpleNamespace(
        config=Config(),
        chats={},
        work_items=SimpleNamespace(open=lambda _: []),
        origin=SimpleNamespace(contract=contract("continuity")),
    )
    with pytest.raises(RequestError, match="telegram:-100123"):
        ScheduleAction("Water the plants.", every="1d", to="telegram:-100123").build_job(action_context)
