# If this file raises, nbgrader ignores all of it and runs students' code unconfined. So it imports nothing,
# and the settings that you will want to change are elsewhere: limits.toml and `course deadline`.
c = get_config()

c.CourseDirectory.course_id = "word-vectors"
c.CourseDirectory.ignore = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback", "exercises.py"]
