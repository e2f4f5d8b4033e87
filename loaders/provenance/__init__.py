"""Which source each triple came from, so that a source can be updated or removed."""
