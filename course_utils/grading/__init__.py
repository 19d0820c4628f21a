"""Turns one submission into a result: read it, run it, judge it. Needs no nbgrader and no course folder."""
