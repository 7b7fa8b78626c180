"""Oracles whose outcomes are the edges of a networkx graph."""

from ._matching import Matching
from ._network import edge_kind, edge_labels
from ._oracle import edge_order
from ._path import ShortestPath
from ._tree import SpanningTree

__all__ = ["Matching", "ShortestPath", "SpanningTree", "edge_kind", "edge_labels", "edge_order"]
