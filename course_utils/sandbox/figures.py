"""Showing a figure for one drawing. IPython makes three, which take most of a typical notebook's time."""

import base64
import io
from contextlib import suppress
from typing import Any

from IPython.core import pylabtools

_usual = pylabtools.print_figure
_MARGIN = 0.1  # inches, as matplotlib leaves around a tight figure


def draw_once() -> None:
    vars(pylabtools)["print_figure"] = _print_figure


def _print_figure(figure: Any, fmt: str = "png", **options: Any) -> Any:
    is_usual = fmt == "png" and options == {"base64": True, "bbox_inches": "tight"}
    with suppress(Exception):  # an error fails a test, so only the usual way may raise one
        if is_usual and figure.axes and (image := _cropped(figure)):
            image.save(saved := io.BytesIO(), "png", compress_level=3)
            return base64.b64encode(saved.getvalue()).decode()
    return _usual(figure, fmt, **options)


def _cropped(figure: Any) -> Any:
    """What is on the canvas, or None if something, such as a legend, lies beyond it."""
    from PIL import Image

    canvas = figure.canvas
    drawn = getattr(canvas, "renderer", None)
    if figure.stale or drawn is not canvas.get_renderer():
        canvas.draw()
    box, whole = figure.get_tightbbox(canvas.renderer), figure.bbox_inches
    if not (whole.contains(*box.min) and whole.contains(*box.max)):
        return None
    left, bottom, right, top = box.padded(_MARGIN).extents * figure.dpi
    image = Image.frombuffer(
        "RGBA", (int(canvas.renderer.width), int(canvas.renderer.height)), canvas.buffer_rgba()
    )
    width, height = image.size
    return image.crop((max(left, 0), max(height - top, 0), min(right, width), min(height - bottom, height)))
