"""This module holds what a device remembers of the persona, by which it notices an impostor, a rollback or a fork."""
