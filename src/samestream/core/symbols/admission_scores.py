"""This module scores the evidence for a symbol, and has the score that admits one.

Stored signs are folded anew through these numbers, so they are part of the storage format.
"""

from collections.abc import Collection

from samestream.core.entries import Sign

BASE_SCORES = {"explicit_request": 90, "user_confirmation": 80, "user_reuse": 65}  # Other evidence scores nothing.
POSITIVE_AFFECT_BONUS = 10
DESIGNATED_BONUS = 15
REUSED_BEFORE_BONUS = 15
ADMISSION_SCORE = 80


def score(sign: Sign, reuse_days: Collection[str]) -> int:
    """Return what the sign counts towards admitting its symbol, given the days on which that has been reused."""
    if sign.weakness or sign.type not in BASE_SCORES:
        return 0
    points = BASE_SCORES[sign.type]
    if sign.positive_affect:
        points += POSITIVE_AFFECT_BONUS
    if sign.designated:
        points += DESIGNATED_BONUS
    if any(day < sign.day for day in reuse_days):
        points += REUSED_BEFORE_BONUS
    return points
