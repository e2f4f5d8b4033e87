"""Readers of what earlier releases stored. Version 1 is the first release."""
