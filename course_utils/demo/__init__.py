"""A made-up class, and a week of teaching it."""
