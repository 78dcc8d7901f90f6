"""This module shows the owner what an import would carry over and what it would leave, before they agree to it."""

import shlex
from collections.abc import Mapping

import msgspec

from samestream.cli.imports.import_output import print_names
from samestream.cli.terminal.output import print_notice, sanitize
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.home.model_config import ModelConfig
from samestream.i18n import tell
from samestream.importers.findings import SOURCE_NAMES, Findings
from samestream.importers.message_spool import Spool
from samestream.importers.plan import ImportPlan

MAX_JOB_CHARS = 60


def print_preview(findings: Findings, spool: Spool, plan: ImportPlan) -> None:
    """Print what is carried over, then what is not, and then the warnings."""
    print(tell("import.found", name=SOURCE_NAMES[findings.source]))
    _print_carried_over(findings, spool, plan)
    _print_left_out(findings, has_messages=spool.total > 0)
    _print_warnings(findings.source, plan)


def _print_carried_over(findings: Findings, spool: Spool, plan: ImportPlan) -> None:
    """Print a line for each sort of thing that the import brings."""
    if spool.total:
        first, last = spool.time_span
        line = tell("import.messages", total=spool.total, own=spool.owner_count, first=first.date(), last=last.date())
        print(" ", line)
    print_names("import.outside", findings.outside_paths)
    print_names("import.persona", [path for path in plan.files if path in PERSONA_FILES])
    print_names("import.clashes", list(plan.clashes))
    print_names("import.notes", [path for path in plan.files if path not in PERSONA_FILES])
    print_names("import.skills", list(plan.skills))
    for name, settings in plan.tables.items():
        _print_config_table(name, settings)
    print_names("import.secrets", list(plan.secrets))
    print_names("import.jobs", [" ".join(job.text.split())[:MAX_JOB_CHARS] for job in plan.jobs])


def _print_config_table(name: str, settings: Mapping[str, object]) -> None:
    """Print every setting in full, since a table can name a command to run or an address to send to."""
    assignments = []
    for key, value in settings.items():
        shown_value = shlex.join(value) if isinstance(value, list) else value
        assignments.append(f"{key} = {shown_value}")
    print(sanitize(f"  [{name}] {', '.join(assignments)}"))


def _print_left_out(findings: Findings, *, has_messages: bool) -> None:
    """Print a line for each reason why something stays behind."""
    if findings.left_out or has_messages:
        print(tell("import.left"))
    if has_messages:
        print(" ", tell("import.left_always"))
    for reason, count_by_name in findings.left_out.items():
        labels = []
        for name, count in count_by_name.items():
            label = findings.redact(name)
            if count > 1:
                label += f" ({count})"
            labels.append(label)
        print_names(f"import.left_{reason}", labels)


def _print_warnings(source: str, plan: ImportPlan) -> None:
    """Warn of files that a group would hear, of models on other machines, and of a bot that two programs would use."""
    shared_files = [path for path in (*plan.files, *plan.clashes) if PERSONA_FILES.get(path) == "shared"]
    if shared_files:
        print_notice(tell("import.heard", names=", ".join(shared_files)), colour="yellow")

    cloud_models = [name for name, settings in plan.tables.items() if _is_cloud_model(settings)]
    if cloud_models:
        print_notice(tell("import.cloud", names=", ".join(cloud_models)), colour="yellow")

    if any(name.startswith("channels.") for name in plan.tables):
        print_notice(tell("import.one_bot", name=SOURCE_NAMES[source]), colour="yellow")


def _is_cloud_model(settings: Mapping[str, object]) -> bool:
    return "model" in settings and not msgspec.convert(settings, ModelConfig).is_local
