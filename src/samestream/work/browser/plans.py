"""This module works out what a step would do, from the open page, and does none of it."""

import hashlib
import json
from typing import NamedTuple

import msgspec
from playwright.async_api import ElementHandle, Frame

from samestream.core.text import clip_text
from samestream.core.work import browser_rules
from samestream.core.work.grant_rules import ActionEffect
from samestream.core.work.page_tree import MASK, MAX_ADDRESS_CHARS
from samestream.errors import RequestError
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.work.actions.fetch import parse_url
from samestream.work.browser import fields
from samestream.work.browser.step import Step
from samestream.work.browser.tab import Tab
from samestream.work.sandbox import routes

ACTION = "browser"
MAX_NAME_CHARS = 100
MAX_FORM_CHARS = 60_000
DIGEST_CHARS = 12


class Plan(NamedTuple):
    """This holds a step's effect, and the very address or elements that the effect describes."""

    effect: ActionEffect
    site: str = ""
    is_private: bool = False
    address: str = ""
    link: ElementHandle | None = None  # The address is that of this link.
    elements: dict[str, ElementHandle] = {}  # noqa: RUF012


async def plan_step(step: Step, tab: Tab | None, home: Home) -> Plan:
    if step.url:
        return _plan_opening(step.url, step.private, tab, home)
    if not tab:
        raise RequestError("request.browser_no_page")
    if not step.touches_page:
        return _plan_looking(step, tab)
    link = tab.controls[step.click].link if step.click in tab.controls else ""
    if link and not step.fill:
        return _plan_opening(link, step.private, tab, home)._replace(link=await _find(tab, step.click))
    return await _plan_touching(step, tab)


def _plan_opening(written: str, is_private: bool, tab: Tab | None, home: Home) -> Plan:
    """Follow the rules of `fetch`. Unlike there, the fragment counts, because the page's scripts can read it."""
    _, hash_sign, fragment = written.strip().partition("#")
    address = f"{parse_url(written)}{hash_sign}{fragment}"
    endpoint = browser_rules.endpoint_of(address)
    if not endpoint or not address.isprintable():
        raise RequestError("request.bad_url")
    is_private = is_private or (tab is not None and endpoint.host == tab.filter.own_site)
    if is_private and str(endpoint.port) == read_text(home.port_file):
        raise RequestError("request.browser_own_pages")
    if not is_private and routes.is_plainly_private(endpoint.name):
        raise RequestError("request.private_address", host=endpoint.host)
    effect = _effect_on_site(endpoint.host, is_private, f"open {address}")
    if not is_private:
        effect = effect._replace(routine="fetch", address=written)
    return Plan(effect, endpoint.host, is_private, address)


def _plan_looking(step: Step, tab: Tab) -> Plan:
    what = f"read part {step.part}" if step.part else "read"
    facts = {"host": tab.site} | ({"private": "true"} if tab.filter.own_site else {})
    effect = ActionEffect(
        ACTION,
        shown=f"{ACTION} host={tab.site}: {'screenshot' if step.screenshot else what}",
        risk="low",
        facts=facts,
        destination=("host",),
        routine="look",
        shows_given_page=tab.gives_links,
    )
    return Plan(effect)


async def _plan_touching(step: Step, tab: Tab) -> Plan:
    """Describe typing, pressing and submitting. The site is that of the frame which gets the text."""
    target = step.click or step.submit
    if step.press:
        target = next(reversed(step.fill), tab.last_field)
    elements = {ref: await _find(tab, ref) for ref in [*step.fill, target] if ref}
    for ref, value in step.fill.items():
        await fields.require_fillable(elements[ref], ref, value)
    frames = {await element.owner_frame() for element in elements.values()} or {tab.page.main_frame}
    page_address = _address_of(frames.pop())
    site = browser_rules.site_of(page_address)
    if frames:
        raise RequestError("request.browser_one_frame")
    if not site:
        raise RequestError("request.browser_no_page")
    is_private = site == tab.filter.own_site
    where = f"on {tab.hide_secrets(page_address)[:MAX_ADDRESS_CHARS]}"

    if step.submit:
        form = await fields.read_form(elements[target], [(elements[ref], step.fill[ref]) for ref in step.fill])
        lines = [f"{ACTION} host={site}: SUBMIT {_name_of(tab, target)}", where, *_describe_form(form, tab)]
        return Plan(ActionEffect(ACTION, "\n".join(lines), risk="high"), site, is_private, elements=elements)
    lines = [f"fill {_name_of(tab, ref)} = {_quoted(value)}" for ref, value in step.fill.items()]
    if step.click:
        lines.append(f"click {_name_of(tab, target)}")
    if step.press:
        lines.append(f"press {step.press}")
    return Plan(_effect_on_site(site, is_private, "\n".join([*lines, where])), site, is_private, elements=elements)


def _effect_on_site(site: str, is_private: bool, what: str) -> ActionEffect:
    """Return the effect of a step that the site's one question covers."""
    facts = {"host": site} | ({"private": "true"} if is_private else {})
    shown_facts = " ".join(f"{name}={value}" for name, value in facts.items())
    return ActionEffect(
        ACTION,
        shown=f"{ACTION} {shown_facts}: {what}",
        risk="medium",
        facts=facts,
        privileges=("private", "host") if is_private else (),
        destination=("host",),
        yes_lends=True,
    )


def _describe_form(form: fields.Form, tab: Tab) -> list[str]:
    """Return the values in full, and a digest of the rest of the page, so that any change voids the approval."""
    lines = [f"to {tab.hide_secrets(form.target)[:MAX_ADDRESS_CHARS]}"] if form.target else []
    for name, value in form.values:
        shown_value = MASK if value is None else _quoted(tab.hide_secrets(value))
        lines.append(f"  {_short(tab.hide_secrets(name))} = {shown_value}")
    if sum(map(len, lines)) > MAX_FORM_CHARS:
        raise RequestError("request.browser_long_form", limit=MAX_FORM_CHARS)
    rest = json.dumps([tab.hide_secrets(text) for text in (form.text, *form.hidden)])
    return [*lines, f"page {hashlib.sha256(rest.encode()).hexdigest()[:DIGEST_CHARS]}"]


async def _find(tab: Tab, ref: str) -> ElementHandle:
    found = await tab.page.locator(f"aria-ref={ref}").element_handles() if ref in tab.controls else []
    if not found:
        raise RequestError("request.browser_no_ref", ref=ref[:20])
    return found[0]


def _address_of(frame: Frame | None) -> str:
    """Return a frame's address. One that its parent has written itself counts as the parent."""
    while frame and frame.url.startswith("about:"):
        frame = frame.parent_frame
    return frame.url if frame else ""


def _name_of(tab: Tab, ref: str) -> str:
    control = tab.controls[ref]
    return f"{control.role} {_short(control.name)}"


def _short(name: str) -> str:
    return _quoted(clip_text(" ".join(name.split()), MAX_NAME_CHARS))


def _quoted(text: str) -> str:
    """Put a page's or a model's text on one line in quotes, so that it cannot pass for another line of the order."""
    return msgspec.json.encode(text.encode(errors="replace").decode()).decode()
