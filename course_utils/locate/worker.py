"""The process that `apart.py` starts: a job on standard input, and the findings on standard output."""

import json
import os
import pickle
import sys
import time

from course_utils.locate.find import find
from course_utils.locate.guard import forbid_outward_acts


def main() -> None:
    checks, source, seen, notebook, seconds = pickle.load(sys.stdin.buffer)
    reply = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    forbid_outward_acts()  # before the notebook is loaded, since that imports the learner's own modules
    names = pickle.loads(notebook)
    namespace = getattr(names[checks.name], "__globals__", {"__name__": "__main__"})
    namespace.update(names)
    findings = find(checks, source, seen, namespace, seconds - time.process_time())
    os.write(reply, json.dumps(findings).encode())
    os._exit(0)  # whatever the answer has left to be done at exit is not done


if __name__ == "__main__":
    main()
