"""Fits a model into a byte budget, and compiles it. docs/python.md is the manual."""

from .errors import Error, MissingExtra
from .planning import DoesNotFit, Plan, plan
from .program import Program
from .report import Buffer, Report
from .sweeping import Point, Sweep, sweep

__all__ = [
    "Buffer",
    "DoesNotFit",
    "Error",
    "MissingExtra",
    "Plan",
    "Point",
    "Program",
    "Report",
    "Sweep",
    "plan",
    "sweep",
]
