"""The words that an erase takes, and how their copies are recognised in other entries."""
