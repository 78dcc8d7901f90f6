"""An entry may hold the text of others."""

import pytest

from samestream.core import entries as e
from samestream.core.work.untrusted_text import has_foreign_text, stands_for_cited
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
    ("body", "if_earlier", "if_of_this_turn"),
    [
        pytest.param(e.ToolResult("Done.", "done"), True, True, id="a tool's result"),
        pytest.param(e.Recall("Bees."), True, True, id="recalled text"),
        pytest.param(e.Trim(1), True, True, id="a trimmed result"),
        pytest.param(e.Drop(1, "digested"), True, True, id="what the agent dropped"),
        pytest.param(e.Drop(1, "window"), False, True, id="what did not fit"),
        pytest.param(e.Drop(1, "set_aside"), False, True, id="what a provider refused"),
        pytest.param(e.Sleep(1, "Bees.", "owner"), False, True, id="a summary"),
        pytest.param(e.Drop(1, "owner"), False, False, id="what the owner dropped"),
        pytest.param(e.Drop(1, "recalled"), False, False, id="what outgrew the contract"),
        pytest.param(e.Drop(1, "closed"), False, False, id="an earlier visit"),
        pytest.param(e.Reply("Hi.", "end"), False, False, id="a reply"),
        pytest.param(e.Gloss({}), False, False, id="a gloss"),
    ],
)
def test_copies_and_whatever_made_room_in_this_turn_stand_for_what_they_cite(body, if_earlier, if_of_this_turn):
    assert stands_for_cited(entry(4, body), first_message_seq=5) is if_earlier
    assert stands_for_cited(entry(6, body), first_message_seq=5) is if_of_this_turn
