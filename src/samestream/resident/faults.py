"""This module logs an exception that shows a bug in Samestream."""

import logging
import traceback


def log_fault(error: BaseException) -> None:
    """Log the exception's type and place. Its text is left out, because it may hold the owner's words."""
    logging.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
