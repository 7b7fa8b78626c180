"""The learners. All share the interface in `_base`."""
