"""Answers and their evidence as data, and their conversions. Nothing here imports the engine or `localqa.result`."""
