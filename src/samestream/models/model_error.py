"""This module holds `ModelError`, which every failure of a request to a model becomes."""

from samestream.core.entries import FailureCause


class ModelError(Exception):
    """A request to a model failed. Callers decide by its `cause` whether to retry, to fail over or to give up."""

    def __init__(
        self, cause: FailureCause, detail: str = "", retry_after: float | None = None, is_flagged: bool = False
    ) -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after  # The provider asks for a pause of this many seconds.
        self.is_flagged = is_flagged  # The provider says that it objects to what the request says.
