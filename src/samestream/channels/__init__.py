"""Chat apps. Each is a thin adapter; the rules, the inbox and the outbox are the same for all."""
