"""Filling in a page. Each is one file, whose policy lets it run no script and load nothing."""

import base64
import hashlib
from functools import cache
from typing import Any

from jinja2 import Environment
from markupsafe import Markup

from course_utils.pages.markup import markdown, python
from course_utils.templating import environment
from course_utils.wording import counted


def _points(value: float) -> str:
    return f"{round(value, 2):g}"


@cache
def _templates() -> Environment:
    templates = environment("course_utils.pages")
    templates.auto_reload = False
    templates.filters |= {"markdown": markdown, "python": python, "points": _points, "counted": counted}
    style = templates.get_template("page.css").render()
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    templates.globals |= {"style": Markup(style), "style_digest": digest}
    return templates


def shared_style() -> tuple[Any, Any]:
    """Every page's style sheet, and the digest by which a page's policy allows it."""
    return _templates().globals["style"], _templates().globals["style_digest"]


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)
