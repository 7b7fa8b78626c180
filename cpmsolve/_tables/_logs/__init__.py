"""Logs of past feedback."""
