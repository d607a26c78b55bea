"""HTML that is written on the server, where Dash's components would be too many or cannot go."""

from pathlib import Path

import jinja2


def templates_beside(module_file: str) -> jinja2.Environment:
    """Those of the `templates` folder beside a module. Every value in them is escaped."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(module_file).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
