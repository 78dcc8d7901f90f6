"""This module adds a background task's progress to its order, as the owner is shown it."""

from msgspec.structs import replace

from samestream.agent.work import task_log
from samestream.core.api.work import OrderInfo, TaskProgressInfo
from samestream.core.entries import Order
from samestream.core.work import task_rules
from samestream.home.config import Config
from samestream.ledger import tasks
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItems
from samestream.resident.work.task_run import TaskRun


def with_progress(
    order: OrderInfo, ledger: Ledger, work_items: WorkItems, config: Config, run: TaskRun | None
) -> OrderInfo:
    """Return a task's order with how far it has come. Its output is its log, unless it has a result."""
    visit = run.live_visit.view.visit if run else tasks.visit_of_task(ledger, order.seq)
    if not visit:
        return order
    progress = run.progress if run else tasks.progress_of(ledger, visit)
    steps = task_log.latest_steps(ledger, visit)
    own_orders = [other for other in work_items.open(Order) if other.body.origin.task == order.seq]
    info = TaskProgressInfo(
        steps=progress.steps,
        max_steps=task_rules.MAX_STEPS,
        tokens=progress.tokens,
        max_tokens=config.tasks.max_tokens,
        cost=progress.cost,
        max_cost=config.tasks.max_cost,
        last_step=task_log.line_of(steps[-1]) if steps else "",
        last_request=progress.last_request or None,
        problem=run.problem if run else "",
        waits_for=[other.seq for other in own_orders if other.state == "waiting"],
    )
    has_result = order.state in ("done", "failed")
    return replace(order, progress=info, output=order.output if has_result else task_log.log_of(steps))
