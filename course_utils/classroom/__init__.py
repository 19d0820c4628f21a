"""A course folder: its submissions, gradebook, deadlines and grades."""
