"""This module checks that a grant could ever apply, and spells its facts as an action's effect does."""

from samestream.core.entries import Want
from samestream.core.work.grant_rules import ANY, HOST
from samestream.errors import RequestError
from samestream.home.config import Config
from samestream.work.action import GrantRule

# A job with this grant may wake a model. It names no action.
WAKE = "wake"


def normalise_grant(config: Config, want: Want | None) -> Want:
    """Return the grant with its facts spelt as an effect spells them. Refuse one that could never apply.

    None stands for a grant whose text could not be read, and is refused too.
    """
    built_in_rules = _built_in_grant_rules(config)
    rule = None
    if want:
        rule = built_in_rules.get(want.action) or _configured_grant_rule(config, want)
    if not want or not rule:
        name = want.action[:80] if want else ""
        raise RequestError("request.ungrantable", name=name, names=", ".join(built_in_rules))
    facts = dict(want.where)
    unknown_facts = facts.keys() - set(rule.facts)
    if unknown_facts:
        raise RequestError("request.arguments", why=f"{min(unknown_facts)[:40]} ({', '.join(rule.facts)})")
    for switch in facts.keys() & set(rule.switches):
        if facts[switch].lower() != "true":
            raise RequestError("request.arguments", why=f"{switch}=true")
        facts[switch] = "true"
    facts = rule.normalise(facts)
    if not rule.sends_only_with or rule.sends_only_with in facts:
        _require_destination(want.action, rule, facts)
    return Want(want.action, facts)


def _require_destination(action: str, rule: GrantRule, facts: dict[str, str]) -> None:
    """Refuse a grant that does not say where the action may send. Of a built-in action, only the host may be `*`."""
    for name in rule.destination:
        if rule.takes_any_value:
            if name not in facts:
                raise RequestError("request.grant_needs_argument", action=action, name=name)
        elif name == HOST:
            if not facts.get(name):
                raise RequestError("request.grant_needs_host", action=action)
        elif facts.get(name, ANY) == ANY:
            raise RequestError("request.grant_needs_destination", action=action, name=name)


def _built_in_grant_rules(config: Config) -> dict[str, GrantRule]:
    """Return the rules by name, in the order in which a refusal lists them."""
    from samestream.work import catalogue  # It imports the actions on jobs, which need this module.

    # A refusal names `run` and `search` first, and the others in the catalogue's order.
    rules: dict[str, GrantRule | None] = {"run": None, "search": None}
    for name, action in catalogue.built_in_actions(config).items():
        rules[name] = action.declaration.grant
    rules[WAKE] = GrantRule(facts=())
    return {name: rule for name, rule in rules.items() if rule}


def _configured_grant_rule(config: Config, want: Want) -> GrantRule | None:
    """Return the rule for one of the owner's commands or an MCP tool, unless its risk is high."""
    command = config.actions.get(want.action)
    if command:
        destination = command.free_arguments if command.risk == "medium" else ()
        rule = GrantRule(facts=tuple(command.arguments), destination=destination, takes_any_value=True)
        return None if command.risk == "high" else rule
    server_name, dot, _ = want.action.partition(".")
    server = config.mcp.get(server_name)
    if dot and server and server.risk != "high":
        # Only the server knows a tool's arguments, so a grant may name any.
        return GrantRule(facts=tuple(want.where))
    return None
