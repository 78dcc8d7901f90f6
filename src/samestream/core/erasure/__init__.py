"""The rules for what a forget or an erase takes."""
