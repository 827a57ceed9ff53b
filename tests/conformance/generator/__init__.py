"""Writes the conformance suite's cases.bin, with eager PyTorch as the oracle.

    ./dev python -m tests.conformance.generator

A new case is a new row in tables/. An operator in wick_operators.def needs only a Function and its
rows there; any other function also needs a line in functions.cc.
"""
