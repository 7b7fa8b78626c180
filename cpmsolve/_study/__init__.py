"""A learner that lives in a database. The log there is the truth, and the learner is derived from it."""
