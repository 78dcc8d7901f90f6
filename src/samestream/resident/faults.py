"""Logging an exception that shows a bug in Samestream."""

import logging
import traceback


def log_fault(error: BaseException) -> None:
    """The exception's text may hold the owner's words, so only its type and its place are logged."""
    logging.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
