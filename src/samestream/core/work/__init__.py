"""This package holds the rules of work: grants, orders, jobs and webhooks."""
