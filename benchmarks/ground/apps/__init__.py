"""The applications, one to a module."""

from benchmarks.ground.application import Application
from benchmarks.ground.apps.cgit import Cgit
from benchmarks.ground.apps.dokuwiki import DokuWiki
from benchmarks.ground.apps.mediawiki import MediaWiki

APPLICATIONS: dict[str, type[Application]] = {
    kind.name: kind for kind in (MediaWiki, DokuWiki, Cgit)
}
