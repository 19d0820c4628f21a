"""The figures of the lessons. They draw what the learner's code computed, and hold no solution."""
