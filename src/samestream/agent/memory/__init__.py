"""Changes to memory: commits of files, the review of proposed notes, and the owner's commands."""
