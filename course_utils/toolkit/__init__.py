"""Data, text and maths that the lessons are given."""
