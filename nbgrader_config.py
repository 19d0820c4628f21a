# If this file raises, nbgrader ignores all of it and carries on. So it imports nothing, the settings that you
# will want to change are elsewhere (limits.toml, and `course deadline`), and nbgrader_config.json names the
# engine a second time, so that even then no student's code runs unconfined.
c = get_config()

c.CourseDirectory.course_id = "word-vectors"
c.CourseDirectory.ignore = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]
c.CourseDirectory.ignore += ["exercises.py", "my_text.txt", "my_vectors.txt"]
if "?" in __file__ or "%" in __file__:  # nbgrader pastes the folder's path into a URL
    folder = __file__.removesuffix("nbgrader_config.py").replace("%", "%25").replace("?", "%3F")
    c.CourseDirectory.db_url = f"sqlite:///{folder}gradebook.db"

# An exchange that needs no root. For a class that shares a machine, name a folder that all can write to.
c.Exchange.root = __file__.removesuffix("nbgrader_config.py") + "exchange"

c.Autograde.exporter_class = "course_utils.classroom.nbgrader_plugins.Engine"
c.GenerateAssignment.preprocessors.prepend(["course_utils.classroom.nbgrader_plugins.PrepareRelease"])
c.GenerateFeedback.preprocessors.prepend(["course_utils.classroom.nbgrader_plugins.HideHidden"])
c.ExportApp.plugin_class = "course_utils.lms.nbgrader_export.CsvExport"
