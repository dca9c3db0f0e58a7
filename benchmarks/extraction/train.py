"""Training the network that chooses a page's content. It needs `pip install jax optax`."""

import argparse
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.extraction.data import (
    SETS,
    Page,
    grams_in,
    head_of,
    is_held_out,
    pages_of,
    words_in,
)
from webcrawl.documents.content.blocks import Block, Outline
from webcrawl.documents.content.choice import outline_for_model
from webcrawl.documents.content.features import GROUPS, VOCABULARY, Features, features_of
from webcrawl.documents.content.network import LAYERS, WEIGHTS_FILE, chances, log_odds
from webcrawl.documents.content.tidying import Tidied
from webcrawl.documents.read import reparse

_BLOCKS, _ELEMENTS = 3072, 8192  # A batch packs pages into arrays of these fixed sizes.
_EMBEDDED, _HIDDEN, _NARROW = 16, 48, 16
_DROPOUT, _TOKEN_DROPOUT = 0.2, 0.4
_FEWEST_PAGES = 4  # A name that fewer pages have would only let the network learn those pages.


class Example(NamedTuple):
    features: Features
    labels: Any
    costs: Any  # how much each block's label counts


def outline_of(page: Page) -> tuple[Outline, str]:
    tree = reparse(page["url"], head_of(page), page["body"])[0]
    title, body = tree.css_first("title"), tree.body or tree.root
    return outline_for_model(body, Tidied(body)), title.text() if title else ""


def labels_by_text(blocks: Sequence[Block], truth: str) -> tuple[Any, Any]:
    """Label each block by the share of its words that lie in a run of the true text.

    Of repeated blocks, the longest stretches of the truth have the first claim.
    """
    words = [words_in(block.text) for block in blocks]
    run, wanted = [word for some in words for word in some], words_in(truth)
    grams = {size: grams_in(wanted, size) for size in (1, 2, 3)}
    covered = np.zeros(len(run) + 1)
    for start, gram in enumerate(zip(run, run[1:], run[2:], strict=False)):
        if gram in grams[3]:
            covered[start : start + 3] = 1
    sizes = np.array([len(some) for some in words])
    starts, lines = sizes.cumsum() - sizes, {tuple(words_in(line)) for line in truth.split("\n")}
    labels = np.array(
        [covered[a : a + n].mean() if n else 0 for a, n in zip(starts, sizes, strict=True)]
    )
    support = np.convolve(labels * np.minimum(sizes, 30), np.ones(9), "full")[4:-4]
    for place in np.argsort(-support):
        size = min(sizes[place], 3)
        own = grams_in(words[place], size) if size else None
        if own and (labels[place] or (tuple(words[place]) in lines and support[place] > 10)):
            labels[place] = (own & grams[size]).total() / own.total()
            grams[size].subtract(own if labels[place] > 0.5 else ())
    labels = np.clip(1.6 * labels - 0.3, 0, 1)
    costs = (sizes + 3) / max(len(wanted), 150)
    return labels, costs / max(costs.sum() / 4, 1)


def labels_by_snippets(blocks: Sequence[Block], page: Page) -> tuple[Any, Any]:
    """Label the blocks that hold a snippet, and weakly the prose between the wanted ones."""
    labels, costs = np.zeros(len(blocks)), np.zeros(len(blocks))
    for label, kind in enumerate(("without", "with")):
        for snippet in (" ".join(one.split()) for one in page[kind]):
            places = [n for n, block in enumerate(blocks) if snippet in block.text]
            places = sorted(places, key=lambda n: -len(blocks[n].text))[: 1 if label else None]
            labels[places], costs[places] = label, 0.15 / max(len(places), 1)
    if len(wanted := np.flatnonzero(labels)):
        between = range(wanted[0], wanted[-1])
        prose = [n for n in between if len(blocks[n].text) > 100 + 3 * blocks[n].in_links]
        prose = [n for n in prose if not costs[n]]
        labels[prose], costs[prose] = 1, 0.3 / max(len(prose), 5)
    return labels, costs


def example_of(page: Page) -> Example | None:
    outline, title = outline_of(page)
    blocks = outline.blocks
    if not 0 < len(blocks) <= _BLOCKS:
        return None
    if page["metric"] == "snippets":
        labels, costs = labels_by_snippets(blocks, page)
    else:
        labels, costs = labels_by_text(blocks, page["text"] or "")
        found = sum(len(block.text) * label for block, label in zip(blocks, labels, strict=True))
        if found < 0.4 * len(page["text"] or "") or not found:
            return None  # Its text was not in its markup.
    features = features_of(outline, title)
    costs *= 2 if page["metric"] == "shingles" or page["type"] != "article" else 1  # These are few.
    return Example(features, labels, costs) if len(features.names) < _ELEMENTS else None


def batches(examples: Sequence[Example], chance: np.random.Generator) -> Iterator[Example]:
    group: list[Example] = []
    for example in (examples[n] for n in chance.permutation(len(examples))):
        pages = [one.features for one in (*group, example)]
        is_full = sum(len(page.words) for page in pages) > _BLOCKS
        if is_full or sum(len(page.names) for page in pages) > _ELEMENTS:
            yield packed(group)
            group = []
        group.append(example)
    yield packed(group)


def packed(group: Sequence[Example]) -> Example:
    pages, blocks, elements = [], 0, 0
    for page in (example.features for example in group):
        ancestors = np.where(page.ancestors > 0, page.ancestors + elements, 0)
        ranges = {"starts": page.starts + blocks, "ends": page.ends + blocks}
        pages.append(page._replace(ancestors=ancestors, **ranges))
        blocks, elements = blocks + len(page.words), elements + len(page.names)

    def joined(arrays: Sequence[Any], size: int = _BLOCKS) -> Any:
        whole = np.concatenate(arrays)
        return np.pad(whole, [(0, size - len(whole)), *[(0, 0)] * (whole.ndim - 1)])

    names, *others = zip(*pages, strict=True)
    features = Features(joined(names, _ELEMENTS), *map(joined, others))
    features.starts[blocks:] = np.arange(blocks, _BLOCKS)[:, None]
    features.ends[blocks:] = features.starts[blocks:] + 1
    return Example(features, *(joined([one[n] for one in group]).astype("f") for n in (1, 2)))


def first_weights(numbers: int, chance: np.random.Generator) -> dict[str, Any]:
    def matrix(rows: int, columns: int, gain: float = 1) -> Any:
        return chance.normal(0, gain * rows**-0.5, (rows, columns))

    weights = {"rows": chance.normal(0, 0.02, (VOCABULARY, _EMBEDDED))}
    weights |= {"in": matrix(5 * _EMBEDDED + numbers, _HIDDEN), "in bias": np.zeros(_HIDDEN)}
    for layer in range(LAYERS):
        weights[f"narrow {layer}"] = matrix(_HIDDEN, _NARROW)
        weights[f"mix {layer}"] = matrix(3 * _HIDDEN + (GROUPS + 3) * _NARROW, _HIDDEN, 0.5)
        weights[f"bias {layer}"] = np.zeros(_HIDDEN)
    weights |= {"out": matrix(_HIDDEN, 1, 0.1)[:, 0], "out bias": np.zeros(())}
    return {name: jnp.asarray(value, "float32") for name, value in weights.items()}


def train(examples: Sequence[Example], seed: int, epochs: int) -> dict[str, Any]:
    chance = np.random.default_rng(seed)
    rows = (np.union1d(one.features.names, one.features.words) for one in examples)
    is_common = np.bincount(np.concatenate(list(rows)), minlength=VOCABULARY) >= _FEWEST_PAGES
    steps = epochs * sum(1 for _ in batches(examples, chance))
    rate = optax.warmup_cosine_decay_schedule(0, 6e-3, steps // 20, steps, 1e-4)
    optimizer = optax.chain(optax.clip_by_global_norm(1), optax.adamw(rate, weight_decay=0.1))
    noise = {}

    def loss(weights: Any, batch: Example, shift: int) -> Any:
        def drop(values: Any) -> Any:
            mask = noise.setdefault(values.shape, chance.random(values.shape) > _DROPOUT)
            return values * jnp.roll(mask, shift, 0) / (1 - _DROPOUT)

        odds = log_odds(weights, batch.features, jnp, drop)
        return (optax.sigmoid_binary_cross_entropy(odds, batch.labels) * batch.costs).sum()

    @jax.jit
    def step(weights: Any, state: Any, batch: Example, shift: int) -> tuple[Any, Any]:
        changes, state = optimizer.update(jax.grad(loss)(weights, batch, shift), state, weights)
        return optax.apply_updates(weights, changes), state

    weights = first_weights(examples[0].features.numbers.shape[1], chance)
    state = optimizer.init(weights)
    for _ in range(epochs):
        for batch in batches(examples, chance):
            # A word is hidden from a whole batch, as if those sites had other names for things.
            is_shown, page = (
                is_common & (chance.random(VOCABULARY) > _TOKEN_DROPOUT),
                batch.features,
            )
            page = page._replace(
                names=page.names * is_shown[page.names], words=page.words * is_shown[page.words]
            )
            weights, state = step(
                weights, state, batch._replace(features=page), chance.integers(_BLOCKS)
            )
    fitted = {name: np.array(value) for name, value in weights.items()}
    return fitted | {"rows": fitted["rows"] * is_common[:, None]}


def with_opinion(example: Example, teachers: Sequence[Any]) -> Example:
    """Blend the teachers' chances into the labels, so that one quick network can stand for all."""
    opinion = np.mean([chances(weights, example.features) for weights in teachers], 0)
    weight = 1.5 * example.costs + 0.5 * example.features.weights
    labels = (example.labels * example.costs + opinion * weight) / (example.costs + weight)
    return example._replace(labels=labels, costs=(example.costs + weight) / 2.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=7)
    shipped = files("webcrawl.documents.content") / WEIGHTS_FILE
    parser.add_argument("--output", type=Path, default=shipped)
    arguments = parser.parse_args()
    pages = (page for name in SETS for page in pages_of(name) if not is_held_out(page))
    examples = list(filter(None, map(example_of, pages)))
    teachers = [train(examples, seed, arguments.epochs) for seed in range(arguments.networks)]
    taught = [with_opinion(example, teachers) for example in examples]
    student = train(taught, len(teachers), 2 * arguments.epochs)
    np.savez_compressed(arguments.output, **{n: v.astype("f2") for n, v in student.items()})
    print(f"Trained on {len(examples):,} pages, and wrote {arguments.output}.")


if __name__ == "__main__":
    main()
