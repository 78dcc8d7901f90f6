"""This package holds the rules of work: what an action may do without asking, and when a job runs."""
