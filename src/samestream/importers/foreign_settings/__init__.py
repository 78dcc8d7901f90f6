"""This package translates other programs' settings into this one's: models, chat apps, MCP servers and jobs.

The readers find those settings. Each module here adds one kind to the findings, or records why it is left out.
"""
