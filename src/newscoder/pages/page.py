"""One HTML file that opens offline and prints well."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from newscoder.core.wording import alpha_figure, alpha_with_interval, figure, percent, with_interval
from newscoder.version import __version__

_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("newscoder.pages"), PackageLoader("newscoder", ".")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    alpha_figure=alpha_figure,
    alpha_with_interval=alpha_with_interval,
    figure=figure,
    percent=percent,
    with_interval=with_interval,
    thousands="{:,}".format,
)


def render(template: str, **values: Any) -> str:
    """`template` is a path within the package, such as "estimation/templates/findings.html"."""
    return _TEMPLATES.get_template(template).render(version=__version__, **values)
