"""New lessons, and Gradescope autograders."""
