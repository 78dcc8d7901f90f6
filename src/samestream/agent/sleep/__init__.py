"""Sleep and settling: asking a model for summaries and notes, and recording its answers."""
