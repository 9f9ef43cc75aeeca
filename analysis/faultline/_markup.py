"""Builds pages from the Jinja templates in templates/, which escape any text that is not Markup."""

import base64
import io
import warnings
from typing import Any, Iterable, Mapping, Sequence

import jinja2
import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from faultline._text import printable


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


def image(figure: Figure, description: str) -> Markup:
    drawing = io.StringIO()
    # The browser draws the text, so a glyph that matplotlib's font lacks does no harm.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "faultline"}):
            figure.savefig(drawing, format="svg", metadata={"Date": None})
    return Markup(_MACROS.image(_data_url("image/svg+xml", drawing.getvalue()), description))


def downloads(csv_by_name: Mapping[str, str]) -> Markup:
    """A paragraph of links to CSV files that are embedded in the page."""
    return Markup(_MACROS.downloads({name: _data_url("text/csv", csv)
                                     for name, csv in csv_by_name.items()}))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> Markup:
    """The first `text_columns` are aligned left, and the others right."""
    return Markup(_MACROS.table(header, rows, text_columns))


def folded(label: str, content: Markup) -> Markup:
    return Markup(_MACROS.folded(label, content))


def page(title: str, parts: Iterable[str]) -> str:
    """A whole page, which needs no network and runs no script."""
    return _TEMPLATES.get_template("page.html").render(title=title, parts=parts)
