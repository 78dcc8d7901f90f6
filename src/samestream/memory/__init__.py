"""The Markdown files and their versions, recall, and importing."""
