"""The pools that grade many submissions at once."""

import sys

from courses import REGRESSION, as_files, make_course, run, solved

from course_utils.classroom.planning import make_plan
from course_utils.grading.pool import grade_in_parallel
from course_utils.grading.work import Work
from course_utils.record.assignment import Assignment


def test_large_submissions_are_read_no_faster_than_they_are_graded(tmp_path):
    plan = make_plan(Assignment(make_course(tmp_path, REGRESSION), REGRESSION))
    work = Work(as_files(REGRESSION, solved(REGRESSION)) | {"corpus.txt": bytes(10 * 2**20)})
    read = []

    def jobs():
        for number in range(8):
            read.append(number)
            yield f"s{number}", work

    ahead = [
        len(read) - done for done, card in enumerate(grade_in_parallel(plan, jobs(), 2)) if card.all_passed
    ]
    assert (len(ahead), max(ahead)) == (8, 2)


def test_a_call_on_another_core_gives_what_it_would_here(tmp_path):
    script = """
import os
from course_utils.grading.forking import meanwhile
here = os.getpid()
print(meanwhile(os.getpid)() != here, meanwhile(lambda: os.getpid() == here or os._exit(1))())
meanwhile(int, "x")()
"""
    done = run(tmp_path, sys.executable, "-c", script, status=1)
    assert done.stdout == "True True\n" and done.stderr.count("ValueError") == 1
