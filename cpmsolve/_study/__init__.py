"""A learner that lives in a file. The log in the file is the truth, and the learner is derived from it."""
