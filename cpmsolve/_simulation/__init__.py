"""Run learners against known means."""
