"""`send`, and finding the chat in which the owner is reached."""

from collections.abc import Mapping

from samestream.core.entries import Bulletin, Chat, EntryDraft, Posting
from samestream.core.work.authority import ActionEffect
from samestream.errors import RequestError
from samestream.i18n import tell
from samestream.work.action import (
    Action,
    ActionContext,
    ActionDeclaration,
    ActionResult,
    GrantRule,
    RunningOrder,
)


class SendAction(Action):
    """A message to the owner in a chat app, such as "telegram", or to an admitted group, such as "telegram:-100123"."""

    declaration = ActionDeclaration(
        name="send",
        is_offered=lambda config, _: bool(config.channels.configured),
        outside=False,
        grant=GrantRule(facts=("to", "text")),
    )

    to: str
    text: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        chat_for(action_context, to := self.to.strip())
        if not self.text.strip():
            raise RequestError("request.arguments", why="text")
        return ActionEffect(
            self.declaration.name,
            f"send to={to}: {self.text}",
            "medium",
            {"to": to, "text": self.text},
            destination=("to",),
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        drafts = posted(
            EntryDraft(Bulletin(self.text), "agent", (running.order,)), chat_for(action_context, self.to.strip())
        )
        return ActionResult(True, tell("work.queued", to=self.to), drafts)


def chat_for(action_context: ActionContext, to: str) -> int:
    channel, _, group = to.partition(":")
    if config := action_context.config.channels.configured.get(channel := channel.lower()):
        admitted = group in map(str, (*config.groups, *config.own_groups))
        groups = [
            seq
            for seq, chat in action_context.chats.items()
            if admitted and chat.channel == channel and group in chat.addresses
        ]
        if found := groups[0] if groups else 0 if group else owners_chat(action_context.chats, channel):
            return found
    raise RequestError("request.no_chat", to=to[:80])


def owners_chat(chats: Mapping[int, Chat], channel: str = "", preferred: int = 0) -> int:
    """A direct one: that which is preferred, or else the newest. 0 if there is none."""
    direct = [seq for seq, chat in chats.items() if not chat.group and channel in ("", chat.channel)]
    return preferred if preferred in direct else max(direct, default=0)


def posted(draft: EntryDraft, chat: int) -> list[EntryDraft]:
    return [draft, EntryDraft(Posting(), cites=(-1, chat), view=draft.view)] if chat else [draft]
