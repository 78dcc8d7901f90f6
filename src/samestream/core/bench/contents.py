"""Questions about a folded bench: what a request rests on, who may hear its answer, and whether it has only grown."""
