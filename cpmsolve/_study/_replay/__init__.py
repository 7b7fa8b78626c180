"""The learner in this process, and how it follows the database."""
