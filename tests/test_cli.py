"""Every command has help, and answers bad input with one line and a non-zero exit."""

import sys

import pytest
from click.testing import CliRunner
from courses import CBOW, make_course, run, solved, submit

from course_utils import cli


@pytest.mark.parametrize("name", cli.course.commands)
def test_help_explains_every_option(name):
    command = cli.course.commands[name]
    assert CliRunner().invoke(command, ["--help"]).exit_code == 0
    assert command.help
    assert all(option.help for option in command.params if option.param_type_name == "option")


def test_help_and_importing_load_nothing_heavy(tmp_path):
    script = "import sys, course_utils.cli; print(*sys.modules); course_utils.check; print(*sys.modules)"
    for_help, for_check = (
        set(line.split()) for line in run(tmp_path, sys.executable, "-c", script).stdout.splitlines()
    )
    assert "numpy" not in for_help
    assert not for_check & {"nbgrader", "matplotlib", "nltk", "numba", "IPython"}


def test_nbgrader_loads_its_servers_only_for_one_who_asks(tmp_path):
    script = """
import sys, course_utils.cli as cli
cli.start_lightly()
import nbgrader, course_utils.classroom.run
print(nbgrader.plugins.__name__, "nbconvert" in sys.modules, "nbgrader.server_extensions" in sys.modules)
print(nbgrader._jupyter_server_extension_points(), hasattr(nbgrader, "nothing"), bool(nbgrader.__version__))
"""
    assert run(tmp_path, sys.executable, "-c", script).stdout.splitlines() == [
        "nbgrader.plugins False False",
        "[{'module': 'nbgrader'}] False True",
    ]


def test_our_server_extension_loads_in_a_command(tmp_path):
    """`course lab` runs the server in its own process, where this may be the first to import nbgrader."""
    script = "import course_utils.cli as cli; cli.start_lightly(); import course_utils.student.server"
    assert not run(tmp_path, sys.executable, "-c", script).stderr


@pytest.mark.parametrize(
    ("command", "files", "cause"),
    [
        ("grde", {}, "No such command"),
        ("grade", {}, "Missing argument"),
        ("grade 03_word_embedings", {}, f"Did you mean '{CBOW}'"),
        ("grade 03 nowhere.zip", {}, "does not exist"),
        ("grade 03 --workers 0", {}, "--workers"),
        ("grade 03 --student s002", {}, "'s002' has not handed in"),
        ("grade 03 --scheduler nonsense://", {}, "No Dask scheduler"),
        ("grade 03", {"limits.toml": "memory = 1"}, "Did you mean 'memory_mb'"),
        ("grade 03", {"limits.toml": "disk_mb = -1"}, "above 0"),
        ("grade 03", {"limits.toml": "disk_mb: 1"}, "not valid TOML"),
        ("grade 03", {"nbgrader_config.py": "import nowhere"}, "cannot be loaded"),
        ("grade 03", {"gradebook.db": "not a database, " * 20}, "gradebook cannot be used"),
        ("verify 03 --only sofmax", {}, "Did you mean 'softmax'"),
        ("check a.ipynb", {"a.ipynb": '{"cells": ['}, "cut off"),
        ("check a.ipynb", {"a.ipynb": '{"cells": []}'}, "holds no exercise"),
        ("lab --fresh 09", {}, "no lesson called '09'"),
        ("lab source", {}, "holds the course itself"),
    ],
)
def test_bad_input(tmp_path, monkeypatch, capsys, command, files, cause):
    submit(make_course(tmp_path, CBOW), CBOW, "s001", solved(CBOW))
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["course", *command.split()])
    with pytest.raises(SystemExit) as ending:
        cli.main()
    error = capsys.readouterr().err
    assert (ending.value.code, error.count("\n")) == (2, 1)
    assert cause in error


def test_outside_a_course_folder(tmp_path):
    assert "is not a course folder" in run(tmp_path, "course", "grade", "03", status=2).stderr
