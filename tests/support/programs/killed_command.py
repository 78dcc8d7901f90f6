"""This runs a command, and sends it SIGKILL `before:` or `after:` the first call of a function of the product's."""

import os
import signal
import sys
from pkgutil import resolve_name

from samestream.cli import app

when, path = sys.argv.pop(1).split(":")
owner, name = f"samestream.{path}".rsplit(".", 1)
real_function = getattr(resolve_name(owner), name)


def die(*args, **options):
    if when == "after":
        real_function(*args, **options)
    os.kill(os.getpid(), signal.SIGKILL)


setattr(resolve_name(owner), name, die)
app.main()
