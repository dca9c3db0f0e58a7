"""A small neural network that gives each block the odds of its being content.

Each block's features are embedded. Three layers then let it see its neighbours, and the means of
the ever larger elements around it. benchmarks/extraction/train.py fits the weights with this code.
"""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from webcrawl.documents.content.features import Features

LAYERS = 3
WEIGHTS_FILE = "weights.npz"

Weights = Mapping[str, Any]


def log_odds(weights: Weights, page: Features, xp: Any = np, drop: Any = lambda x: x) -> Any:
    """Return each block's log odds. Training gives its own array library and a dropout."""
    rows = weights["rows"]
    elements = (rows[page.names] * (page.names > 0)[..., None]).sum(1)[page.ancestors]
    words = (rows[page.words] * (page.words > 0)[..., None]).sum(1)
    parts = [elements[:, 0], elements[:, 1], elements[:, 2:5].sum(1), elements.max(1), words]
    hidden = xp.concatenate([drop(xp.concatenate(parts, 1)), page.numbers], 1)
    hidden = xp.maximum(hidden @ weights["in"] + weights["in bias"], 0)
    place, first, last = xp.arange(len(hidden)), page.starts[:, -1], page.ends[:, -1]
    # Two more groups are all that precedes the block, and all that follows it.
    starts = xp.column_stack([page.starts, first, place])
    ends = xp.column_stack([page.ends, place + 1, last])
    shares = _sums(page.weights[:, None], starts, ends, xp) + 1e-4
    for layer in range(LAYERS):
        narrow = xp.maximum(hidden @ weights[f"narrow {layer}"], 0) * page.weights[:, None]
        means = (_sums(narrow, starts, ends, xp) / shares).reshape(len(hidden), -1)
        step = layer + 1
        near = [hidden[xp.maximum(place - step, first)], hidden[xp.minimum(place + step, last - 1)]]
        context = drop(xp.concatenate([hidden, *near, means], 1))
        hidden += xp.maximum(context @ weights[f"mix {layer}"] + weights[f"bias {layer}"], 0)
    return hidden @ weights["out"] + weights["out bias"]


def _sums(values: Any, starts: Any, ends: Any, xp: Any) -> Any:
    running = xp.concatenate([xp.zeros_like(values[:1]), xp.cumsum(values, 0)])
    return running[ends] - running[starts]


@cache
def shipped() -> Weights:
    with (files(__package__) / WEIGHTS_FILE).open("rb") as file, np.load(file) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


def chances(weights: Weights, page: Features) -> Any:
    return 1 / (1 + np.exp(-log_odds(weights, page).clip(-20, 20)))
