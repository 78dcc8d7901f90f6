"""The agent's side of orders and jobs: raising orders, and turns that nobody attends."""
