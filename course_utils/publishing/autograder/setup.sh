#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
cd "$root"

lacks() {
    echo "This image lacks $1. Choose Gradescope's default Ubuntu base image, and build again." >&2
    exit 1
}

# What it is, a command that succeeds if it is there, and its package for apt-get and for dnf or yum.
need() {
    eval "$2" >/dev/null 2>&1 && return
    if command -v apt-get >/dev/null; then
        { apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y "$3"; } || true
    elif installer=$(command -v dnf || command -v yum); then
        "$installer" install -y "$4" || true
    fi
    eval "$2" >/dev/null 2>&1 || lacks "$1, which could not be installed"
}

need "Python's pip" "python3 -m pip --version" python3-pip python3-pip
need "the library libseccomp" "python3 -c 'import ctypes; ctypes.CDLL(\"libseccomp.so.2\")'" libseccomp2 libseccomp
need "the command timeout" "command -v timeout" coreutils coreutils

# The pins are for the Python that built this zip. If the image lacks that version, uv fetches it.
python3 -m pip install --quiet --upgrade --target tools uv || lacks "a pip that can install uv"
export UV_PYTHON_INSTALL_DIR="$root/python"
python=$(cat source/python-version)
tools/bin/uv venv --no-project --allow-existing --python "$python" venv || lacks "Python $python, which could not be fetched"
tools/bin/uv pip install --python venv/bin/python -r source/requirements.txt -c source/constraints.txt ||
    lacks "what the package named above needs"

# Students' code may read the package and its data, so they go outside source/.
cp -R source/course_*/ "$(venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"

venv/bin/python -I -m course_utils.publishing.gradescope_run --try-out "$root"
