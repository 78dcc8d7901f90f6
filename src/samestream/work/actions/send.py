"""This module holds the `send` action, and finds the chat in which the owner or a group is reached.

A chat is known by the seq of its entry, and 0 stands for no chat.
"""

from collections.abc import Mapping

from samestream.core.entries import Bulletin, Chat, EntryDraft, Posting
from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home.channel_config import ChannelConfig
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, GrantRule, RunningOrder


class SendAction(Action):
    """Message the owner in a chat app ("telegram"), or an admitted group ("telegram:-100123")."""

    declaration = ActionDeclaration(
        name="send",
        is_offered=lambda config, _: bool(config.channels.configured),
        outside=False,
        grant=GrantRule(facts=("to", "text"), destination=("to",)),
    )

    to: str
    text: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Refuse a chat that cannot be reached or a blank text, before the owner is asked."""
        to = self.to.strip()
        require_chat(action_context.config, action_context.chats, to)
        if not self.text.strip():
            raise RequestError("request.arguments", why="text")
        return ActionEffect(
            self.declaration.name,
            shown=f"send to={to}: {self.text}",
            risk="medium",
            facts={"to": to, "text": self.text},
            destination=("to",),
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Put the message in the outbox, from which the chat app's channel delivers it."""
        chat = require_chat(action_context.config, action_context.chats, self.to.strip())
        bulletin = EntryDraft(Bulletin(self.text), "agent", cites=(running.seq,))
        return ActionResult(ok=True, text=tell("work.queued", to=self.to), drafts=with_posting(bulletin, chat))


def require_chat(config: Config, chats: Mapping[int, Chat], to: str) -> int:
    """Return the owner's chat for "APP", or an admitted group's for "APP:GROUP". Refuse if there is no such chat."""
    app, _, group = to.partition(":")
    channel = app.lower()
    channel_config = config.channels.configured.get(channel)
    chat = 0
    if channel_config:
        chat = _find_group_chat(chats, channel, channel_config, group) if group else find_owner_chat(chats, channel)
    if not chat:
        raise RequestError("request.no_chat", to=to[:80])
    return chat


def find_owner_chat(chats: Mapping[int, Chat], channel: str = "", preferred: int = 0) -> int:
    """Return a direct chat with the owner, in this app or in any. It is the preferred one, or else the newest."""
    direct_chats = [seq for seq, chat in chats.items() if not chat.group and channel in ("", chat.channel)]
    if preferred in direct_chats:
        return preferred
    return max(direct_chats, default=0)


def with_posting(draft: EntryDraft, chat: int) -> list[EntryDraft]:
    """Return the draft, followed by the posting that has it delivered if there is a chat."""
    if not chat:
        return [draft]
    # A citation of -1 stands for the entry just before.
    return [draft, EntryDraft(Posting(), cites=(-1, chat), view=draft.view)]


def _find_group_chat(chats: Mapping[int, Chat], channel: str, channel_config: ChannelConfig, group: str) -> int:
    """Return a group's chat, if the config still admits the group."""
    admitted_groups = [str(group_id) for group_id in channel_config.groups + channel_config.own_groups]
    if group not in admitted_groups:
        return 0
    for seq, chat in chats.items():
        if chat.channel == channel and group in chat.addresses:
            return seq
    return 0
