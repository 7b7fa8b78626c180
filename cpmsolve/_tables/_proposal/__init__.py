"""All that the reader guesses: where a table is, what its columns are, and what may be no data."""
