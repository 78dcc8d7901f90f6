"""This runs a real resident whose turns wait only a moment for the owner."""

from samestream.core.work import order_rules
from samestream.server import serve

order_rules.OWNER_WAIT_SECONDS = 0.2
serve.main()
