"""What a learner calls: checks, hints and the working folder. Needs no nbgrader, and runs on Windows."""
