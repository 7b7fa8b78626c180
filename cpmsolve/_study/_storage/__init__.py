"""The database, and how values are written in it."""
