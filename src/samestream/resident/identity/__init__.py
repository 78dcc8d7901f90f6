"""This package knows who the resident is and who is calling: devices, lines and receipts."""
