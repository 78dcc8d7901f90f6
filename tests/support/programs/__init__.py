"""These scripts run the product with something changed. They import nothing of the harness."""
