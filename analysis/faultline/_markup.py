"""Builds pages from the Jinja templates in templates/, which escape any text that is not Markup."""

import base64
import io
import warnings
from typing import Any, Iterable, Mapping, Sequence

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from faultline._brief import Card, Tile
from faultline._text import printable

_PHONE_INCHES = 4.4


def _without_control_characters(value: str) -> str:
    return value if isinstance(value, Markup) else "\n".join(map(printable, value.split("\n")))


_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("faultline"), autoescape=True,
                                finalize=_without_control_characters, trim_blocks=True,
                                keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
_MACROS: Any = _TEMPLATES.get_template("parts.html").module


def _data_url(media_type: str, text: str) -> Markup:
    """Base64 needs no escaping, so the URL is Markup and megabytes of it are not scanned."""
    encoded = base64.b64encode(text.encode(errors="replace")).decode()
    return Markup(f"data:{media_type};base64,{encoded}")


def joined(parts: Iterable[str]) -> Markup:
    return Markup().join(parts)


def element(tag: str, text: str, css_class: str = "") -> Markup:
    return Markup(_MACROS.element(tag, text, css_class))


def bullets(items: Iterable[str]) -> Markup:
    return Markup(_MACROS.bullets(items))


def _svg_url(figure: Figure) -> Markup:
    drawing = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "faultline"}):
        figure.savefig(drawing, format="svg", metadata={"Date": None})
    return _data_url("image/svg+xml", drawing.getvalue())


def _narrow(figure: Figure) -> None:
    """The margins keep their widths, as a second layout would take as long as the drawing."""
    scale = figure.get_figwidth() / _PHONE_INCHES
    figure.set_layout_engine(None)
    figure.set_figwidth(_PHONE_INCHES)
    for axes in figure.axes:
        box = axes.get_position()
        left, right = box.x0 * scale, max((1 - box.x1) * scale, 0.05)
        axes.set_position((left, box.y0, max(1 - left - right, 0.2), box.height))


def image(figure: Figure, description: str) -> Markup:
    """A figure of one column is drawn again for a phone, where it would be too small to read."""
    # The browser draws the text, so a glyph that matplotlib's font lacks does no harm.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        wide, narrow = _svg_url(figure), ""
        first, *others = figure.axes
        if all(first.get_shared_x_axes().joined(first, axes) for axes in others):
            _narrow(figure)
            narrow = _svg_url(figure)
    return Markup(_MACROS.image(wide, narrow, description))


def section(heading: str, note: str, *figures: Figure) -> Markup:
    """The note, or else the heading, also describes the figures to those who cannot see them."""
    return (element("h2", heading) + (element("p", note, "note") if note else "")
            + joined(image(figure, note or heading) for figure in figures))


def tiles(figures: Sequence[Tile]) -> Markup:
    return Markup(_MACROS.tiles(figures))


def cards(by_heading: Mapping[str, Card]) -> Markup:
    return Markup(_MACROS.cards(by_heading))


def downloads(csv_by_name: Mapping[str, str]) -> Markup:
    """A paragraph of links to CSV files that are embedded in the page."""
    return Markup(_MACROS.downloads({name: _data_url("text/csv", csv)
                                     for name, csv in csv_by_name.items()}))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> Markup:
    """The first `text_columns` are aligned left, and the others right."""
    return Markup(_MACROS.table(header, rows, text_columns))


def folded(label: str, content: Markup) -> Markup:
    return Markup(_MACROS.folded(label, content))


def long_table(header: Sequence[str], rows: Sequence[Sequence[str]],
               text_columns: int = 1) -> Markup:
    """A table that is folded if it would fill the screen."""
    shown = table(header, rows, text_columns)
    return folded(f"All {len(rows):,} rows", shown) if len(rows) > 20 else shown


def page(title: str, parts: Iterable[str]) -> str:
    """A whole page, which needs no network and runs no script."""
    return _TEMPLATES.get_template("page.html").render(title=title, parts=parts)
