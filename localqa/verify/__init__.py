"""The faithfulness check: a candidate that fails it is never the answer, whatever its score."""
