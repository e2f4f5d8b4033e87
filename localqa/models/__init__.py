"""The small model that compares wording with relation names."""
