"""Where a table is in its file, what its columns are, and what in it may be no data."""
