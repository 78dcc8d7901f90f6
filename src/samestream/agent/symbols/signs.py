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
from samestream.home.clock import now
from samestream.i18n import SamestreamError


def may_change(setting: VisitContext, audience: Audience = "owner") -> bool:
    """Symbols are for all the owner's benches, so nothing narrower may go into one."""
    stay = setting.seat.stay
    return stay.contract.permissions.change_persona and _may_know(setting) and audience == stay.view.audience == "owner"


def in_head(setting: VisitContext) -> dict[str, str]:
    """Other benches hear of a symbol only when its form appears."""
    if setting.seat.view.bench:
        return {}
    return glossary.listed(setting.stream.lexicon.known, now(), setting.model.target.window)


def brief(setting: VisitContext, messages: Sequence[Entry]) -> None:
    """As a turn takes those in."""
    if not (known := setting.stream.lexicon.known) or not _may_know(setting):
        return
    seat, texts = setting.seat, {each.seq: each.body.text for each in messages if isinstance(each.body, Message)}
    reports = setting.model.target.tools and may_change(setting)
    delta = glossary.delta(seat.bench, known, in_head(setting), "\n".join(texts.values()), now(), reports)
    if delta and (
        not contracts.is_bounded(setting.contract) or carry_over.gloss_fits(setting.rates, delta, setting.contract)
    ):
        seat.stage(delta)
    for message in messages if may_change(setting) else ():
        for key in glossary.appearing(known, texts[message.seq]):
            life = setting.stream.lexicon.known[key]
            if life.status in IN_USE and glossary.NOTED < message.at - life.used <= glossary.STALE:
                mention = Sign(
                    life.form, "mention", message.at, symbols_reports.day_of(message.at, setting.config.zone)
                )
                seat.stage(EntryDraft(mention, cites=(message.seq,)))


def report(setting: VisitContext, reported: symbols_reports.SymbolReport, small: bool = False) -> Sign | None:
    """Gives what was recorded, if anything was."""
    lexicon, said = setting.stream.lexicon, symbols_reports.talk(setting.seat.bench.rows)
    grounds = symbols_reports.ReportContext(said, lexicon.known, lexicon.cleared, now(), setting.config.zone, small)
    made = setting.seat.append(*symbols_reports.checked(reported, grounds))
    return made[-1].body if made and isinstance(made[-1].body, Sign) else None


def named(setting: VisitContext, form: str) -> SymbolState:
    if not (life := setting.stream.lexicon.known.get(forms.key(form))):
        raise SamestreamError("request.no_symbol", form=form[: forms.LONGEST])
    return life


def command(setting: VisitContext, asked: SymbolCommand) -> SymbolState:
    form, sides = " ".join(asked.form.split()), [setting.secrets.scrub(each) for each in astuple(asked.meaning)]
    meaning = symbols_reports.meaning_of(sides) if asked.act in ("add", "revise") else None
    if asked.act != "add":
        form = (life := named(setting, form)).form
        if asked.act == "confirm" and not str(life.meaning):
            raise SamestreamError("request.no_meaning")
        if life.status == "retired" and asked.act in ("contest", "retire"):
            raise SamestreamError("request.retired", form=form)
    elif not forms.is_form(form) or setting.secrets.scrub(form) != form:
        raise SamestreamError("request.bad_form", limit=forms.LONGEST)
    if asked.act in ("add", "revise") and not meaning:
        raise SamestreamError("request.no_meaning")
    if max(map(len, sides)) > LONGEST:
        raise SamestreamError("request.long_meaning", limit=LONGEST)
    setting.stream.main.append(symbols_reports.commanded(asked.act, form, meaning, now(), setting.config.zone))
    return named(setting, form)


def _may_know(setting: VisitContext) -> bool:
    return contracts.sees_past(setting.contract) and not setting.seat.stay.is_public
