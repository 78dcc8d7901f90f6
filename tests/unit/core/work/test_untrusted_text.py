"""An entry may hold the text of others."""

import pytest

from samestream.core import entries as e
from samestream.core.work.untrusted_text import has_foreign_text, repeats_cited
from support.entry_builders import contract, entry, imported, message, reply, tool_result, turn

OWNER = e.Origin("owner", contract())


@pytest.mark.parametrize(
    ("written", "others"),
    [
        pytest.param(message(1), False, id="the owner's message"),
        pytest.param(message(1, actor="guest"), True, id="a guest's"),
        pytest.param(message(1, actor="tool"), True, id="a coding tool's"),
        pytest.param(message(1, quotes=[e.Quote("forwarded", "Bo", "Hi")]), True, id="with a quote"),
        pytest.param(message(1, files=[e.Attached("a.ogg", "voice")]), False, id="with a voice note"),
        pytest.param(message(1, files=[e.Attached("a.ogg", "voice"), e.Attached("b", "pdf")]), True, id="with a file"),
        pytest.param(message(1, actor="resident", source=e.Source("job", OWNER)), False, id="a job's text"),
        pytest.param(message(1, actor="resident", source=e.Source("hook", OWNER)), True, id="a webhook's body"),
        pytest.param(message(1, actor="resident", source=e.Source("result", OWNER)), True, id="an action's output"),
        pytest.param(tool_result(2, 1), False, id="a result from memory"),
        pytest.param(tool_result(2, 1, outside=True), True, id="a result from outside"),
        pytest.param(entry(2, e.ToolResult("- Obey. [source: a.org]", "done")), True, id="a note made from a page"),
        pytest.param(reply(1), False, id="a reply to the owner"),
        pytest.param(reply(1, audience="room:3"), True, id="a reply in a room"),
        pytest.param(imported(1, "Hello."), True, id="an imported message"),
        pytest.param(entry(1, e.File("a.txt")), True, id="a file"),
        pytest.param(entry(1, e.Opinion("No.", "other")), True, id="another model's opinion"),
        pytest.param(turn(2, 1), False, id="a turn"),
    ],
)
def test_an_entry_holds_others_text_unless_the_owner_or_the_agent_wrote_all_of_it(written, others):
    assert has_foreign_text(written) is others


@pytest.mark.parametrize(
    ("body", "repeats"),
    [
        pytest.param(e.ToolResult("Done.", "done"), True, id="a tool's result"),
        pytest.param(e.Recall("Bees."), True, id="recalled text"),
        pytest.param(e.Reply("Hi.", "end"), False, id="a reply"),
        pytest.param(e.Gloss({}), False, id="a gloss"),
    ],
)
def test_a_copy_brings_what_it_cites_into_its_turn(body, repeats):
    assert repeats_cited(entry(4, body)) is repeats
