"""Recall for a model: searching notes and history within a visit's reach."""
