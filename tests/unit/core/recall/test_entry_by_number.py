"""What a model gets when it reads an entry by its number."""

import pytest
from pytest import param

from samestream.core import entries as e
from samestream.core.recall.entry_by_number import FullText, full_text
from support.entry_builders import entry, erased, imported, message, remark, reply, tool_result


@pytest.mark.parametrize(
    ("said", "text", "outside"),
    [
        param(
            message(1, "桂林", audience="room:7"), "[In a group, your owner says:] 桂林", False, id="a marked message"
        ),
        param(reply(1, "Bees."), "Bees.", False, id="a reply"),
        param(imported(1, "Bees."), "Bees.", False, id="an imported message"),
        param(tool_result(1, 0, "Bees.", outside=True), "Bees.", False, id="a result that is read again"),
        param(entry(1, e.Outcome("done", "Bees.")), "Bees.", True, id="an action's output"),
        param(entry(1, e.File("a.txt", "\ufeffa\r\nb"), actor="owner"), "a\nb", True, id="a file that was sent"),
        param(entry(1, e.File("a.txt", "Bees."), actor="agent"), "Bees.", False, id="the agent's own file"),
        param(entry(1, e.File("a.jpg"), actor="owner"), "[That file has no text.]", True, id="a picture"),
    ],
)
def test_an_entry_is_read_whole_and_is_from_outside_only_if_it_is_an_output_or_a_sent_file(said, text, outside):
    assert full_text(said) == FullText(text, outside)


@pytest.mark.parametrize(
    "said", [remark(1, "Bees."), entry(1, e.Recall("Bees.")), erased(reply(1))], ids=["a remark", "a recall", "erased"]
)
def test_any_other_entry_cannot_be_read(said):
    assert full_text(said) is None
