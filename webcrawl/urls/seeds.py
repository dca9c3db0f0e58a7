"""Seeds, from an argument or a file."""

import re
from pathlib import Path
from typing import NamedTuple

from webcrawl.errors import UserError
from webcrawl.urls.resolve import resolve


class Seeds(NamedTuple):
    urls: list[str]
    problems: list[str]


def read_seeds(argument: str) -> Seeds:
    seeds = Seeds([], [])
    for word in re.split(r"[\s,]+", argument.strip()):
        lines = Path(word).read_text().split() if Path(word).is_file() else [word]
        for line in lines:
            try:
                url = resolve(line)
            except ValueError:
                url = None
            if url is None:
                raise UserError(f"The seed {line!r} is not an http or https URL, nor a file.")
            seeds.urls.append(url)
    return seeds
