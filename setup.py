"""For scrapyd-deploy, which builds its egg from this file. The metadata is in pyproject.toml."""

from setuptools import setup

setup()
