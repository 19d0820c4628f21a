"""What a standalone notebook's first cell does, once it has unpacked this package.

Nothing but the standard library may be imported until the missing packages are installed.
"""

import importlib
import importlib.util
import json
import shutil
import subprocess
import sys
from pathlib import Path

from course_utils.toolkit import corpora

_ROOT = Path(__file__).parents[2]


def start() -> None:
    needs = json.loads((_ROOT / "needs.json").read_bytes())
    try:
        _install([line for module, line in needs["packages"].items() if not importlib.util.find_spec(module)])
        if needs["corpora"] and not corpora.folder():
            print("Fetching the lessons' data.")
            corpora.fetch(_ROOT / "partial")
            (_ROOT / "partial").rename(_ROOT / corpora.FOLDER)
            importlib.invalidate_caches()
    except OSError as error:
        print(f"The set-up could not finish. Check that you are online, and run this cell again.\n\n{error}")
        return
    _lay_out_data_files()
    _start_guide()
    print("Ready. Run this cell again after each restart.")


def _install(requirements: list[str]) -> None:
    """What is there already stays as it is, since a new version would need a restart."""
    if not requirements:
        return
    print(f"Installing {', '.join(requirements)}.")
    command = [sys.executable, "-m", "pip", "install", "--quiet", *requirements]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise OSError(done.stderr[-600:])
    importlib.invalidate_caches()


def _lay_out_data_files() -> None:
    """Into the working folder, where the lesson's code looks for them, and never over a learner's file."""
    from course_utils.judge.suite import CHECKS
    from course_utils.student.library import installed_lessons

    for lesson in installed_lessons():
        for path in filter(Path.is_file, lesson.rglob("*")):
            place = path.relative_to(lesson)
            if str(place) not in (CHECKS, f"{lesson.name}.ipynb") and not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, place)


def _start_guide() -> None:
    from course_utils.student import guide
    from course_utils.student.cards import kernel_shell

    shell = kernel_shell()
    if shell and any(kind.__name__ == "CourseError" for kind in shell.custom_exceptions):
        shell.set_custom_exc((), None)  # an installed copy's guide does not know this copy's errors
    guide.load_ipython_extension(shell)
