"""The yardstick for a click: a stock Dash app, whose one page has one figure of 1,000 points."""

import sys

import dash
import numpy as np
import plotly.graph_objects as go
import waitress
from dash import dcc, html


def figure_page() -> html.Main:
    x, y = np.random.default_rng(0).normal(size=(2, 1000))
    return html.Main(
        [html.H1("Figure"), dcc.Graph(figure=go.Figure(go.Scatter(x=x, y=y, mode="markers")))]
    )


if __name__ == "__main__":
    app = dash.Dash(use_pages=True, pages_folder="")
    dash.register_page("empty", path="/", layout=html.Main(html.H2("Empty")))
    dash.register_page("figure", path="/figure", layout=figure_page)
    app.layout = [dcc.Link("Empty", "/"), dcc.Link("Figure", "/figure"), dash.page_container]
    waitress.serve(app.server, host="127.0.0.1", port=int(sys.argv[-1]))
