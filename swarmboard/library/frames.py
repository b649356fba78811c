"""Tables as DataFrames."""

from collections.abc import Iterable, Sequence

import pandas as pd

# Named here, so that a column which happens to be empty has the same type as one that is not.
_TYPES = {
    **dict.fromkeys(("correct", "flip", "agreed", "passed", "premature", "failed"), "boolean"),
    **dict.fromkeys(("spoiled", "whole"), "boolean"),
    **dict.fromkeys(("repeat", "round", "rounds", "tokens"), "Int64"),
    **dict.fromkeys(("cost", "score", "seconds"), "float64"),
}


def frame(header: Sequence[str], rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows), columns=list(header))
    return table.astype({name: kind for name, kind in _TYPES.items() if name in header})
