"""The pages that people read after grading: one for each student, and one for the class."""
