"""What an instructor does to a course: release a lesson, and grade a class, by our commands or nbgrader's."""
