"""Imports run one way, in the order that docs/architecture.md gives."""

import re

from lessons import ROOT


def test_each_package_imports_only_from_those_above_it():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    order = [name for row in rows for name in re.findall(r"`(\w+)`", row)]
    packages = [path.parent for path in ROOT.glob("course_utils/*/__init__.py")]
    assert sorted(order) == sorted(package.name for package in packages)
    for package in packages:
        for path in package.rglob("*.py"):
            imported = set(re.findall(r"from course_utils\.(\w+)", path.read_text()))
            assert not imported & set(order[order.index(package.name) + 1 :]), path
