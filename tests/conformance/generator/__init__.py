"""Writes the conformance suite's cases/*.bin, with eager PyTorch as the oracle.

    ./dev python -m tests.conformance.generator [TABLE...]

A new case is a new row in tables/. aten.py makes a Function of an operator in wick_operators.def;
any other function also needs a line in functions.cc.
"""
