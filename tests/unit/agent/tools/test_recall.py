"""How the `recall` tool reads its wordings."""

import pytest

from samestream.agent.tools.recall import RecallTool


@pytest.mark.parametrize(
    ("given", "query", "also"),
    [
        ({"query": "bees"}, "bees", []),
        ({"query": "bees", "also": ["hive", None, 2019]}, "bees", ["hive", "2019"]),
        ({"query": "bees", "also": "hive"}, "bees", ["hive"]),
        ({"query": ["bees", "蜜蜂"], "also": ["hive"]}, "bees", ["蜜蜂", "hive"]),
        ({"also": ["hive"]}, "hive", []),
    ],
)
def test_either_argument_may_be_one_wording_or_a_list(given, query, also):
    assert RecallTool.mend_arguments(given | {"around": 1}) == {"query": query, "also": also, "around": 1}
