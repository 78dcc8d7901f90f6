"""This module works out what a step would do, from the open page, and does none of it.

The step may yet be refused, so the page must learn nothing of it. `unseen.py` is the only way to look at the page here.
"""

import hashlib
import time
from typing import NamedTuple

import msgspec

from samestream.core.text import clip_text
from samestream.core.work import browser_rules, page_forms
from samestream.core.work.grant_rules import ActionEffect
from samestream.core.work.page_forms import Field, Form
from samestream.core.work.page_tree import MASK, MAX_ADDRESS_CHARS
from samestream.errors import RequestError
from samestream.home.disk import read_text
from samestream.home.folder import Home
from samestream.work.actions.fetch import parse_url
from samestream.work.browser import fields, unseen
from samestream.work.browser.step import Step
from samestream.work.browser.tab import Tab
from samestream.work.sandbox import routes

ACTION = "browser"
MAX_NAME_CHARS = 100
MAX_FORM_CHARS = 60_000
DIGEST_CHARS = 12
MAX_ASKED_PAGES = 8


class Plan(NamedTuple):
    """This holds a step's effect, and the very address or control that the effect describes."""

    effect: ActionEffect
    site: str = ""
    is_private: bool = False
    address: str = ""
    control: str = ""  # This is the ref of what is clicked, pressed or submitted, or of the link to the address.


async def plan_step(step: Step, tab: Tab | None, home: Home) -> Plan:
    if step.url:
        return _plan_opening(step.url, step.private, tab, home)
    if not tab:
        raise RequestError("request.browser_no_page")
    if not step.touches_page:
        return _plan_looking(step, tab)
    link = tab.controls[step.click].link if step.click in tab.controls else ""
    # Opening a link anew would lose what has been typed into a form of several steps.
    leads_on = tab.holds_typing and browser_rules.site_of(link) == tab.site
    if link and not step.fill and not leads_on:
        return _plan_opening(link, step.private, tab, home)._replace(control=step.click)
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
    """Describe typing, pressing and submitting."""
    target = step.click or step.submit
    if step.press:
        target = next(reversed(step.fill), tab.last_field)
    refs = [ref for ref in [*step.fill, target] if ref]
    for ref in refs:
        if ref not in tab.controls:
            raise RequestError("request.browser_no_ref", ref=ref[:20])
    if len({browser_rules.frame_of(ref) for ref in refs}) > 1:
        raise RequestError("request.browser_one_frame")
    if target and not step.fill and tab.controls[target].is_disabled:
        raise RequestError("request.browser_disabled", ref=target)
    planned = {ref: (await unseen.field_at(tab.page, ref), value) for ref, value in step.fill.items()}
    for ref, (field, value) in planned.items():
        fields.require_fillable(field, ref, value)

    frame_address = await unseen.address_of(tab.page, refs[-1]) if refs else ""
    page_address = frame_address if browser_rules.site_of(frame_address) else tab.page.url
    site = browser_rules.site_of(page_address)
    if not site:
        raise RequestError("request.browser_no_page")
    is_private = site == tab.filter.own_site
    # The page around a frame can take the focus while the keys are on their way, and so get the text.
    hosts = site if is_private or tab.site == tab.filter.own_site else ",".join(sorted({site, tab.site} - {""}))
    where = f"on {tab.hide_secrets(page_address)[:MAX_ADDRESS_CHARS]}"

    if step.submit:
        form = _describe_form(await unseen.form_of(tab.page, target), planned, tab)
        lines = [f"{ACTION} host={hosts}: SUBMIT {_name_of(tab, target)}", where, *form]
        return Plan(ActionEffect(ACTION, "\n".join(lines), risk="high"), site, is_private, control=target)
    lines = [f"fill {_name_of(tab, ref)} = {_quoted(value)}" for ref, value in step.fill.items()]
    if step.click:
        lines.append(f"click {_name_of(tab, target)}")
    if step.press:
        lines.append(f"press {step.press}")
    return Plan(_effect_on_site(hosts, is_private, "\n".join([*lines, where])), site, is_private, control=target)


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


def _describe_form(form: Form, planned: dict[str, tuple[Field, str]], tab: Tab) -> list[str]:
    """Return the values in full, and a digest of the rest of the page, so that any change voids the approval."""
    lines = [f"to {tab.hide_secrets(form.target)[:MAX_ADDRESS_CHARS]}"] if form.target else []
    for name, value in page_forms.values_of(form, planned):
        shown_value = MASK if value is None else _quoted(tab.hide_secrets(value))
        lines.append(f"  {_short(tab.hide_secrets(name))} = {shown_value}")
    if sum(map(len, lines)) > MAX_FORM_CHARS:
        raise RequestError("request.browser_long_form", limit=MAX_FORM_CHARS)
    text = _as_first_asked(tab.hide_secrets(form.text), tab)
    lines += [f"page says {_short(line)}" for line in page_forms.lines_with_amounts(text)]
    rest = msgspec.json.encode([text, *map(tab.hide_secrets, form.hidden)])
    return [*lines, f"page {hashlib.sha256(rest).hexdigest()[:DIGEST_CHARS]}"]


def _as_first_asked(text: str, tab: Tab) -> str:
    """Return the page's text as it was when the owner was asked, if only its clocks have run since."""
    now = time.monotonic()
    for asked_at, asked_text in tab.asked_pages:
        if page_forms.only_clocks_differ(asked_text, text, now - asked_at):
            return asked_text
    tab.asked_pages = [*tab.asked_pages, (now, text)][-MAX_ASKED_PAGES:]
    return text


def _name_of(tab: Tab, ref: str) -> str:
    control = tab.controls[ref]
    return f"{control.role} {_short(control.name)}"


def _short(name: str) -> str:
    return _quoted(clip_text(" ".join(name.split()), MAX_NAME_CHARS))


def _quoted(text: str) -> str:
    """Put a page's or a model's text on one line in quotes, so that it cannot pass for another line of the order."""
    return msgspec.json.encode(text.encode(errors="replace").decode()).decode()
