"""`Learner` and `Thompson`, which choose each step from a belief."""
