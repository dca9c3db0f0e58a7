"""WordPress from Debian, with its default theme, on a MariaDB server of its own."""

import json
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import date, timedelta
from pathlib import Path

from benchmarks.ground.application import EMAIL, PASSWORD, USER, WithAccounts
from benchmarks.ground.pages import PAGES, Page
from benchmarks.ground.php import php_server
from benchmarks.ground.processes import BACK, ORIGIN, run, server

_ROOT = Path("/usr/share/wordpress")
_THEME = _ROOT / "wp-content/themes/twentytwentythree"
_MARIADB = "/usr/sbin/mariadbd"
_DATABASE = (BACK[0], 3306)

_SETTINGS = f"""<?php
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', '{_DATABASE[0]}');
define('DB_CHARSET', 'utf8mb4');
define('DISABLE_WP_CRON', true);  // Its requests to itself would count as the crawler's.
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""

# This does the work of the rewrite rules that WordPress writes for Apache.
_ROUTER = """<?php
if (file_exists($_SERVER['DOCUMENT_ROOT'] . parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH))) {
    return false;
}
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
unset($_SERVER['PATH_INFO']);
require $_SERVER['DOCUMENT_ROOT'] . '/index.php';
"""

# WordPress has no setting for a private site. Plugins for that do as this one does.
_PRIVATE = "<?php add_action('template_redirect', fn() => is_user_logged_in() || auth_redirect());"

# Any visit to the dashboard makes an empty automatic draft, which is no content.
_CONTENT = """
SELECT 'post', ID, post_type, post_status, post_title, MD5(post_content) FROM wp_posts
    WHERE post_status != 'auto-draft';
SELECT 'comment', comment_ID, comment_approved, MD5(comment_content) FROM wp_comments;
SELECT 'term', term_id, name FROM wp_terms;
SELECT 'filing', object_id, term_taxonomy_id FROM wp_term_relationships
    JOIN wp_posts ON ID = object_id WHERE post_status != 'auto-draft';
SELECT 'user', user_login, user_pass, user_email FROM wp_users;
SELECT 'option', option_name, option_value FROM wp_options WHERE option_name IN
    ('active_plugins', 'stylesheet', 'blogname', 'permalink_structure', 'sticky_posts');
"""


def _day(page: Page) -> date:
    return date(2024, 3, 1) + timedelta(days=3 * page.number)


def _post(page: Page) -> dict[str, str]:
    blocks = (f"<!-- wp:paragraph --><p>{one}</p><!-- /wp:paragraph -->" for one in page.paragraphs)
    return {
        "post_title": page.title,
        "post_content": "\n\n".join(blocks),
        "post_date": f"{_day(page)} 12:00:00",
        "category": page.section,
        "tags_input": ("north", "south", "coast")[page.number % 3],
        "comment": "Thank you for writing this down." if page.number % 5 == 0 else "",
    }


class WordPress(WithAccounts):
    name = "wordpress"
    needs = ("php", "mariadb", "mariadb-install-db", _MARIADB, str(_THEME))
    login = "/wp-login.php"
    logout = "action=logout"

    def path_of(self, page: Page) -> str:
        return f"/{_day(page):%Y/%m/%d}/{page.slug}/"

    def _options(self) -> tuple[str, ...]:
        return "--no-defaults", f"--datadir={self.folder}/db", "--innodb-log-file-size=8M"

    def _database(self) -> AbstractContextManager[None]:
        options = ("--user=root", "--skip-grant-tables", "--socket=socket")
        command = (_MARIADB, *self._options(), *options, f"--bind-address={_DATABASE[0]}")
        return server(*command, folder=self.folder, address=_DATABASE)

    def _sql(self, statements: str, database: str = "wordpress") -> list[str]:
        options = ("--no-defaults", "--skip-column-names", f"--host={_DATABASE[0]}", "--user=root")
        return run("mariadb", *options, database, stdin=statements).splitlines()

    def fill(self) -> None:
        # Debian's wp-config.php reads /etc, and is found by the real path of the other scripts.
        site = self.folder / "site"
        shutil.copytree(_ROOT, site, ignore=shutil.ignore_patterns("wp-includes", ".htaccess"))
        (site / "wp-includes").symlink_to(_ROOT / "wp-includes")
        (site / "wp-config.php").write_text(_SETTINGS)
        (self.folder / "router.php").write_text(_ROUTER)
        run("mariadb-install-db", *self._options(), "--skip-test-db", "--skip-name-resolve")
        with self._database():
            self._sql("CREATE DATABASE wordpress", database="mysql")
            script = Path(__file__).with_name("wordpress_fill.php")
            posts = json.dumps([_post(page) for page in PAGES])
            run("php", script, site, ORIGIN, USER, EMAIL, PASSWORD, stdin=posts)

    @contextmanager
    def serve(self, *, private: bool) -> Iterator[None]:
        site = self.folder / "site"
        if private:
            (site / "wp-content/mu-plugins").mkdir()
            (site / "wp-content/mu-plugins/private.php").write_text(_PRIVATE)
        with self._database(), php_server(self.folder, site, self.folder / "router.php"):
            yield

    def content(self) -> set[str]:
        return set(self._sql(_CONTENT))

    def locks(self) -> list[str]:
        return self._sql("SELECT post_id FROM wp_postmeta WHERE meta_key = '_edit_lock'")

    def end_sessions(self) -> None:
        self._sql("DELETE FROM wp_usermeta WHERE meta_key = 'session_tokens'")
