"""The applications, one to a module."""

from benchmarks.ground.application import Application
from benchmarks.ground.apps.cgit import Cgit
from benchmarks.ground.apps.docsify import Docsify
from benchmarks.ground.apps.docute import Docute
from benchmarks.ground.apps.dokuwiki import DokuWiki
from benchmarks.ground.apps.gitea import Gitea
from benchmarks.ground.apps.mediawiki import MediaWiki
from benchmarks.ground.apps.mkdocs import MkDocs
from benchmarks.ground.apps.oscar import Oscar
from benchmarks.ground.apps.react_admin import ReactAdmin
from benchmarks.ground.apps.trac import Trac
from benchmarks.ground.apps.wordpress import WordPress

APPLICATIONS: dict[str, type[Application]] = {
    kind.name: kind
    for kind in (
        MediaWiki,
        DokuWiki,
        WordPress,
        Cgit,
        MkDocs,
        Docsify,
        Docute,
        ReactAdmin,
        Trac,
        Gitea,
        Oscar,
    )
}
