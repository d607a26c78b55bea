from io import StringIO

import pandas as pd

from components.downloads import STAY, unpacked


def table_of(figure):
    """What a figure's download holds."""
    text = StringIO(unpacked(figure["table"]))
    return pd.read_csv(text, dtype={STAY: str}, keep_default_na=False, na_values=[""])
