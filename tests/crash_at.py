"""Runs a real resident, and sends it SIGKILL at a named point: `before:KIND` or `after:KIND` of an entry's commit."""

import os
import signal
import sys

from samestream.core.entries import kind_of
from samestream.ledger.store import Ledger
from samestream.server import serve

when, kind = sys.argv[1].split(":")
append = Ledger.append


def append_or_die(self, drafts, *args, **options):
    due = any(kind_of(type(draft.body)) == kind for draft in drafts)
    entries = None if due and when == "before" else append(self, drafts, *args, **options)
    if due:
        os.kill(os.getpid(), signal.SIGKILL)
    return entries


Ledger.append = append_or_die
serve.main()
