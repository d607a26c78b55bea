"""Every analysis's settings as Markdown, which is docs/settings.md."""

import json

from core.analyses.registry import ANALYSES, analysis_named

_OPENING = """# Settings

Change a setting on the analysis's page, with `fit ANALYSIS COHORT --set NAME=VALUE`, or as a
keyword of `fit` in Python. `sepsis-atlas settings ANALYSIS COHORT` shows those that a cohort has
now. This page is the output of `sepsis-atlas settings`.
"""


def settings_page() -> str:
    lines = [_OPENING]
    for name, title in ANALYSES.items():
        lines += [f"## {title}", "", f"| Setting of `{name}` | Default | Meaning | Takes |"]
        lines += ["|---|---|---|---|"]
        for one in analysis_named(name).Settings.declared().values():
            meaning = f"{one.label}. {one.hint}" if one.hint else one.label
            lines += [f"| `{one.name}` | `{json.dumps(one.default)}` | {meaning} | {one.allowed} |"]
        lines += [""]
    return "\n".join(lines)
