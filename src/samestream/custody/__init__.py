"""This package looks after the persona as a whole: it opens its ledger, and backs it up, moves it and recovers it."""
