"""The lines that an erase takes out of notes, snapshots and persona files."""
