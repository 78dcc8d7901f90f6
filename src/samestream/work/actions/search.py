"""This module holds the `search` action, which asks SearXNG, Brave, or the engines that need no key."""

import asyncio
import logging

import httpx2
import msgspec
from msgspec import Struct

from samestream.core.work.grant_rules import ActionEffect
from samestream.errors import RequestError
from samestream.home.http_client import client_for
from samestream.home.secrets import Secrets
from samestream.home.work_config import SearchConfig
from samestream.i18n import tell
from samestream.work import process
from samestream.work.action import Action, ActionContext, ActionDeclaration, ActionResult, GrantRule, RunningOrder

BRAVE_URL = "https://api.search.brave.com"
TIMEOUT_SECONDS = 30
MAX_HITS = 8
MAX_SNIPPET_CHARS = 500

# These libraries would log queries, and an erase cannot reach the log.
logging.getLogger("ddgs").setLevel(logging.CRITICAL + 1)
logging.getLogger("primp").setLevel(logging.CRITICAL + 1)


class _Hit(Struct):
    """This holds one result. SearXNG has its snippet in `content`, and Brave in `description`."""

    url: str = ""
    title: str = ""
    content: str | None = None
    description: str | None = None


class _SearchResponse(Struct):
    """This holds an engine's answer. SearXNG has its results at the top, and Brave under `web`."""

    results: list[_Hit] = []
    web: "_SearchResponse | None" = None


class SearchAction(Action):
    """Search the web."""

    declaration = ActionDeclaration(
        name="search",
        is_offered=lambda config, _: bool(config.search),
        outside=True,
        grant=GrantRule(facts=("query",)),
        only_looks=True,
    )

    query: str

    async def effect(self, action_context: ActionContext) -> ActionEffect:
        """Show the query. A grant need not name a destination, because the config has fixed that."""
        if not action_context.config.search:
            raise RequestError("request.no_search")
        return ActionEffect(
            self.declaration.name,
            shown=f"search: {self.query}",
            risk="medium",
            facts={"query": self.query},
            destination=(),
            routine="search",
        )

    async def perform(self, action_context: ActionContext, running: RunningOrder) -> ActionResult:
        """Return the title, the address and a snippet of each of the first hits."""
        config = action_context.config.search
        assert config
        if config.api == "ddgs":
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await asyncio.to_thread(_search_without_key, self.query)
        response = await _ask_engine(config, action_context.secrets, self.query)
        if not response.is_success:
            text = f"HTTP {response.status_code}"
            # SearXNG refuses to answer in JSON until its settings allow that.
            if config.api == "searxng" and response.status_code == 403:
                text += f" {tell('work.searxng')}"
            return ActionResult(ok=False, text=text)
        answer = msgspec.json.decode(response.content, type=_SearchResponse)
        return _result_of(answer.web.results if answer.web else answer.results)


def _search_without_key(query: str) -> ActionResult:
    """Ask public engines through their own pages, one after another until there are enough hits."""
    # The library is large, and most homes use it seldom or never.
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        found = DDGS().text(query, max_results=MAX_HITS)
    except DDGSException:
        # It raises this both when nothing is found and when no engine answers. Its text is of one engine only.
        return ActionResult(ok=False, text=tell("work.no_engine"))
    return _result_of([_Hit(hit["href"], hit["title"], hit["body"]) for hit in found])


def _result_of(hits: list[_Hit]) -> ActionResult:
    text = "\n\n".join(_format_hit(hit) for hit in hits[:MAX_HITS])
    return ActionResult(ok=True, text=text or tell("work.no_output"))


async def _ask_engine(config: SearchConfig, secrets: Secrets, query: str) -> httpx2.Response:
    """Send the query in the form that the config's engine takes."""
    base_url = (config.base_url or BRAVE_URL).rstrip("/")
    headers = {"Accept": "application/json"}
    parameters = {"q": query}
    if config.api == "brave":
        url = f"{base_url}/res/v1/web/search"
        headers["X-Subscription-Token"] = process.require_secret(secrets, config.api_key_env or "")
    else:
        url = f"{base_url}/search"
        parameters["format"] = "json"
    async with asyncio.timeout(TIMEOUT_SECONDS), client_for(url, timeout=None) as client:
        return await client.get(url, params=parameters, headers=headers)


def _format_hit(hit: _Hit) -> str:
    snippet = hit.content or hit.description or ""
    return f"{hit.title}\n{hit.url}\n{snippet[:MAX_SNIPPET_CHARS]}"
