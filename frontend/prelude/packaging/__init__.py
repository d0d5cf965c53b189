"""`packaging`."""
