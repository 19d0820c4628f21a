"""Students' markup made harmless. The formgrader shows it as it is, in a page that can run commands."""

import base64
import re
from functools import cache
from typing import Any

MAX_TAGS = 10_000  # parsing takes time that grows with the square of their nesting
IMAGES = ("image/png", "image/jpeg", "image/gif")

_BASE64 = re.compile(r"[A-Za-z0-9+/=\n]+")
_IMAGE_URL = re.compile(r"data:image/(png|jpeg|gif|svg\+xml);base64,[A-Za-z0-9+/=\s]+")
_REACHING_MACRO = re.compile(r"\\(?=href|require|unicode|style|class|cssId|mmlToken|bbox)")  # MathJax's
# A parser opens these again in every later paragraph, but only three that are alike.
_FORMATTING = re.compile(
    r"<(a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)[\s/][^>]*>?", re.IGNORECASE
)
_TAGS = """
    b blockquote br caption code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img li ol p pre small span strong
    sub sup table tbody td tfoot th thead tr u ul
"""


def is_base64(data: Any) -> bool:
    return isinstance(data, str) and bool(_BASE64.fullmatch(data))


def inert_markdown(markdown: str) -> str:
    markdown = re.sub(r"<(?=[A-Za-z/!?])", "< ", markdown)
    markdown = re.sub(
        r"!\[(?![^\[\]]{0,200}\]\((attachment:[\w. -]+|data:image/(png|jpeg|gif);[\w,+/=]+)\))",
        "! [",
        markdown,
    )
    return _REACHING_MACRO.sub(r"\\ ", markdown)


def _attribute(_tag: str, name: str, value: str) -> str | None:
    is_harmless = _IMAGE_URL.fullmatch(value) if name == "src" else re.fullmatch(r"\d{1,2}", value)
    return value if is_harmless else None


@cache
def _cleaner() -> Any:
    import nh3  # not in the student's process, whose Python may lack it

    spans = {"colspan", "rowspan"}
    return nh3.Cleaner(
        tags=set(_TAGS.split()),
        clean_content_tags={"script", "style", "svg", "title"},
        attributes={"*": set(), "img": {"src"}, "td": spans, "th": spans},
        attribute_filter=_attribute,
        url_schemes={"data"},
    )


def inert_html(html: str) -> str:
    """Text, tables and embedded images, with no script, style, link or address. Empty if it is too large."""
    if html.count("<") > MAX_TAGS:
        return ""
    cleaned = _cleaner().clean(_FORMATTING.sub(r"<\1>", html)).replace("<img>", "")
    return _REACHING_MACRO.sub(r"\\ ", cleaned).strip()


def svg_as_image(svg: str) -> str:
    """In an <img>, a browser runs none of an SVG's scripts and loads nothing that it names."""
    encoded = base64.b64encode(svg.encode(errors="replace")).decode()
    return f'<img src="data:image/svg+xml;base64,{encoded}">'
