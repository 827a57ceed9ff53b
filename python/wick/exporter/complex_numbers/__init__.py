"""Rewrites complex arithmetic as arithmetic on real and imaginary parts.

Inductor writes no loops for complex dtypes: it would make a call of each operator that touches
one, even a view. Over real parts it fuses them like any others. What is left as a call, such as a
Fourier transform, gets its operands interleaved.
"""

from wick.exporter.complex_numbers.fourier import decompositions
from wick.exporter.complex_numbers.rewrite import split_into_parts

__all__ = ["decompositions", "split_into_parts"]
