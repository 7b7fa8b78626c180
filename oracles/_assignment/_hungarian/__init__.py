"""The compiled back end: a Hungarian method that looks at few pairs, then checks its duals against all."""

from ._backend import Hungarian

__all__ = ["Hungarian"]
