"""The parts that all visits share. Only the resident's constructor and `VisitContext` take them as a whole."""

from collections.abc import Callable, Sequence

from samestream.agent.bench.token_gauge import TokenGauge
from samestream.agent.erasure.retraction_taker import RetractionTaker
from samestream.agent.erasure.scrubber import Scrubber
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.agent.models.model_selector import ModelChoices
from samestream.agent.models.spend_totals import SpendTotals
from samestream.agent.settings import Settings
from samestream.agent.trust.narrower import Narrower
from samestream.agent.work.order_taker import OrderTaker
from samestream.core.api.status import ChannelStatus
from samestream.ledger.store import Ledger
from samestream.memory.correction_index import CorrectionIndex
from samestream.memory.working_tree import WorkingTree
from samestream.models.pool import ModelPool


class Services:
    """The resident builds one of these when it starts, and keeps it until it stops."""

    order_taker: OrderTaker  # The resident sets it later, because it needs the inbox, which needs these services.
    retractions: RetractionTaker  # The same holds for this.

    def __init__(self, settings: Settings, ledger: Ledger, writer: LedgerWriter) -> None:
        self.settings = settings
        self.ledger = ledger
        self.writer = writer
        self.notices = writer.notices
        self.symbol_store = writer.symbol_store
        self.model_choices = ModelChoices(ledger)
        last_asked = self.model_choices.last_asked
        last_target = last_asked.target if last_asked else None
        self.pool = ModelPool(settings.config, settings.home, settings.secrets, last_target)
        self.tree = WorkingTree(settings.home, ledger)
        self.token_gauge = TokenGauge(ledger)
        self.spending = SpendTotals(ledger, settings)
        self.memory_files = MemoryFiles(writer.main, ledger, settings, self.tree)
        self.narrower = Narrower(writer, ledger, settings, self.tree)
        self.corrections = CorrectionIndex(ledger)
        self.scrubber = Scrubber(settings.home, ledger)
        # The hub of the chat apps is built after the resident, and then puts its own function here.
        self.channel_statuses: Callable[[], Sequence[ChannelStatus]] = tuple
