"""Distilling: making notes of the history that was imported from other assistants."""
