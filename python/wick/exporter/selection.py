"""Refuses the masked_select for which torch.export records a false bound.

Export takes the result to be no longer than the tensor, even where the mask broadcasts it.
"""

from __future__ import annotations

from itertools import zip_longest

from wick.errors import Error
from wick.exporter import coverage
from wick.exporter.fusion import same_sizes
from wick.exporter.graph import Graph, arguments, aten, value


def require_true_bounds(graph: Graph) -> None:
    for module in graph.modules():
        for node in module.graph.find_nodes(op="call_function", target=aten.masked_select.default):
            shapes = (reversed(value(each).shape) for each in arguments(node).values())
            pairs = zip_longest(*shapes, fillvalue=1)
            if any(same_sizes(own, 1) and not same_sizes(masks, 1) for own, masks in pairs):
                raise Error(
                    "masked_select: the mask broadcasts the tensor, so torch.export's bound on the "
                    f"result is too low{coverage.source_line(node.meta.get('stack_trace'))}\n"
                    "Expand the tensor first."
                )
