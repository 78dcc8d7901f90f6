"""Shared symbols in a visit: telling the model of them, taking its reports, and the owner's commands."""

from collections.abc import Sequence

from msgspec.structs import astuple

from samestream.agent.visit_context import VisitContext
from samestream.core.entries import Audience, Entry, EntryDraft, Message, Sign
from samestream.core.symbols import forms, glossary
from samestream.core.symbols import reports as symbols_reports
from samestream.core.symbols.lifecycle import IN_USE, SymbolState
from samestream.core.symbols.record import LONGEST, SymbolCommand
from samestream.core.trust import carry_over, contracts
from samestream.errors import ConflictError, NotFoundError, RequestError
from samestream.home.clock import now


def may_change(context: VisitContext, audience: Audience = "owner") -> bool:
    """Symbols are for all the owner's benches, so nothing narrower may go into one."""
    visit_state = context.live_visit.state
    return (
        visit_state.contract.permissions.change_persona
        and _may_know(context)
        and audience == visit_state.view.audience == "owner"
    )


def in_head(context: VisitContext) -> dict[str, str]:
    """Other benches hear of a symbol only when its form appears."""
    if context.live_visit.view.bench:
        return {}
    return glossary.listed(context.writer.symbol_store.known, now(), context.model.target.window)


def brief(context: VisitContext, messages: Sequence[Entry]) -> None:
    """As a turn takes those in."""
    if not (known := context.writer.symbol_store.known) or not _may_know(context):
        return
    live_visit, texts = (
        context.live_visit,
        {each.seq: each.body.text for each in messages if isinstance(each.body, Message)},
    )
    reports = context.model.target.tools and may_change(context)
    delta = glossary.delta(live_visit.bench, known, in_head(context), "\n".join(texts.values()), now(), reports)
    if delta and (
        not contracts.is_bounded(context.contract) or carry_over.gloss_fits(context.rates, delta, context.contract)
    ):
        live_visit.stage(delta)
    for message in messages if may_change(context) else ():
        for key in glossary.appearing(known, texts[message.seq]):
            life = context.writer.symbol_store.known[key]
            if life.status in IN_USE and glossary.NOTED < message.at - life.used <= glossary.STALE:
                mention = Sign(
                    life.form, "mention", message.at, symbols_reports.day_of(message.at, context.config.zone)
                )
                live_visit.stage(EntryDraft(mention, cites=(message.seq,)))


def report(context: VisitContext, reported: symbols_reports.SymbolReport, small: bool = False) -> Sign | None:
    """Gives what was recorded, if anything was."""
    symbol_store, said = context.writer.symbol_store, symbols_reports.talk(context.live_visit.bench.rows)
    grounds = symbols_reports.ReportContext(
        said, symbol_store.known, symbol_store.cleared, now(), context.config.zone, small
    )
    made = context.live_visit.append(*symbols_reports.checked(reported, grounds))
    return made[-1].body if made and isinstance(made[-1].body, Sign) else None


def named(context: VisitContext, form: str) -> SymbolState:
    if not (life := context.writer.symbol_store.known.get(forms.key(form))):
        raise NotFoundError("request.no_symbol", form=form[: forms.LONGEST])
    return life


def command(context: VisitContext, asked: SymbolCommand) -> SymbolState:
    form, sides = " ".join(asked.form.split()), [context.secrets.scrub(each) for each in astuple(asked.meaning)]
    meaning = symbols_reports.meaning_of(sides) if asked.act in ("add", "revise") else None
    if asked.act != "add":
        form = (life := named(context, form)).form
        if asked.act == "confirm" and not str(life.meaning):
            raise RequestError("request.no_meaning")
        if life.status == "retired" and asked.act in ("contest", "retire"):
            raise ConflictError("request.retired", form=form)
    elif not forms.is_form(form) or context.secrets.scrub(form) != form:
        raise RequestError("request.bad_form", limit=forms.LONGEST)
    if asked.act in ("add", "revise") and not meaning:
        raise RequestError("request.no_meaning")
    if max(map(len, sides)) > LONGEST:
        raise RequestError("request.long_meaning", limit=LONGEST)
    context.writer.main.append(symbols_reports.commanded(asked.act, form, meaning, now(), context.config.zone))
    return named(context, form)


def _may_know(context: VisitContext) -> bool:
    return contracts.sees_past(context.contract) and not context.live_visit.state.is_public
