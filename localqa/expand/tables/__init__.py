"""The generator of tables: it segments a question into parts, and resolves each part as a sub-question."""
