"""This module puts times, spans and schedules into plain words, in the owner's language."""
