"""Worker processes for store access: a query can be cancelled only by killing its process."""
