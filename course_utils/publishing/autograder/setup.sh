#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
cd "$root"

if ! python3 -m pip --version >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
fi

# The pins are for the Python that built this zip. If the image lacks that version, uv fetches it.
python3 -m pip install --quiet --upgrade --target tools uv
export UV_PYTHON_INSTALL_DIR="$root/python"
tools/bin/uv venv --no-project --allow-existing --python "$(cat source/python-version)" venv
tools/bin/uv pip install --python venv/bin/python -r source/requirements.txt -c source/constraints.txt

# Students' code may read the package, so it goes outside source/.
cp -R source/course_utils "$(venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"

venv/bin/python -I -m course_utils.publishing.gradescope_run --try-out "$root"
