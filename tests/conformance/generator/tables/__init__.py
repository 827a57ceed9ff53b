"""One module for each family of functions. Its cases() yields the rows."""

from tests.conformance.generator.tables import (
    attention,
    conversion,
    convolution,
    layers,
    matmul,
    pooling,
    properties,
    views,
)

TABLES = (properties, views, conversion, matmul, convolution, layers, pooling, attention)
