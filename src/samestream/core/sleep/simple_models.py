"""How a model that cannot be trusted to reword takes part in a sleep: it picks among the owner's sentences."""
