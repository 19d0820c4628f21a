"""Markdown, formulas and code as HTML that is inert, and quick to make, whoever wrote them."""

import html
import re
from functools import cache, lru_cache
from xml.etree.ElementTree import tostring

import mistune
import nh3
from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

# In characters. The parsers take more than linear time on some input, so longer text is shown plain.
MAX_FORMULA, MAX_FORMATTED, MAX_SHOWN = 2_000, 10_000, 100_000
_MAX_RENDERED = 300_000  # a long link that is used many times makes much from little

_MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)(?![a-zA-Z])")
# A line of code, with the rest of any long string that it opens.
_LINE = re.compile(r"""(?:"{3}.*?"{3}|'{3}.*?'{3}|[^\n])*\n""", re.DOTALL)
_TAGS = """
    a b blockquote br code del em h1 h2 h3 h4 h5 h6 hr i li ol p pre strong sub sup
    table tbody td th thead tr ul
    math menclose mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle
    msub msubsup msup mtable mtd mtext mtr munder munderover
"""
_MATH_ATTRIBUTES = "accent display displaystyle fence form linethickness mathvariant movablelimits stretchy"
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"*": set(_MATH_ATTRIBUTES.split()), "a": {"href"}, "ol": {"start"}, "mspace": {"width"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
)
_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


@lru_cache(maxsize=1024)
def _formula(latex: str, display: str) -> str:
    """As MathML, or as it was typed if that cannot be done. Macros are not expanded: they can multiply."""
    as_typed = f"<code>{escape(latex)}</code>"
    if len(latex) > MAX_FORMULA or _MACRO.search(latex):
        return as_typed
    try:
        tree = convert_to_element(latex, display=display)
        # latex2mathml's own serialiser unescapes everything, which would turn `\text{<b>}` into a tag.
        for element in tree.iter():
            element.text = html.unescape(element.text or "")
        return tostring(tree, encoding="unicode", short_empty_elements=False)
    except Exception:  # its errors share no base class
        return as_typed


class _Renderer(mistune.HTMLRenderer):
    def image(self, text: str, url: str, title: str | None = None) -> str:
        return f"<em>[image in the notebook: {text}]</em>"

    def inline_math(self, text: str) -> str:
        return _formula(text, "inline")

    def block_math(self, text: str) -> str:
        return _formula(text, "block")


@cache
def _parser(keep_tags: bool) -> mistune.Markdown:
    renderer = _Renderer(escape=not keep_tags)
    return mistune.create_markdown(renderer=renderer, plugins=["math", "table", "strikethrough"])


@lru_cache(maxsize=256)
def markdown(text: str, keep_tags: bool = False) -> Markup:
    """HTML tags in `text` are shown as text. With `keep_tags`, the harmless ones take effect."""
    if len(text) > MAX_FORMATTED:
        return plain(text)
    try:
        rendered = str(_parser(keep_tags)(text))
    except RecursionError:
        return plain(text)
    return plain(text) if len(rendered) > _MAX_RENDERED else Markup(_CLEANER.clean(rendered))


@lru_cache(maxsize=8192)
def _highlighted(line: str) -> str:
    return highlight(line, _LEXER, _FORMATTER)


def python(code: str) -> Markup:
    """Lexing is most of a page's cost, and a class has most lines in common, so each is lexed once."""
    if len(code) > MAX_FORMATTED:
        return plain(code)
    lines = "".join(map(_highlighted, _LINE.findall(code.rstrip() + "\n")))
    return Markup(f'<pre class="python">{lines}</pre>')


def plain(text: str) -> Markup:
    left_out = len(text) - MAX_SHOWN
    more = f"\n[and {left_out:,} more characters, in the notebook]" if left_out > 0 else ""
    return Markup('<pre class="plain">{}{}</pre>').format(text[:MAX_SHOWN], more)
