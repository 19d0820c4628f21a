"""The pools that grade many submissions at once."""

from courses import REGRESSION, as_files, make_course, solved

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
