"""Feedback that a study did not ask for."""
