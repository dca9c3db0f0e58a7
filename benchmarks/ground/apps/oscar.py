"""A django-oscar shop from PyPI, with 40 products in four categories."""

import json
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from benchmarks.ground import cache
from benchmarks.ground.application import EMAIL, PASSWORD, USER, WithAccounts, rows_of, sql
from benchmarks.ground.pages import PAGES, Page
from benchmarks.ground.processes import BACK, run, server

_DJANGO = cache.programs("django-oscar") / "bin/django-admin"
_PROJECT = ("oscar_settings.py", "oscar_site.py", "oscar_fill.py")


def _product(page: Page) -> dict[str, object]:
    return {
        "id": page.number,
        "title": page.title,
        "description": "".join(f"<p>{paragraph}</p>" for paragraph in page.paragraphs),
        "category": page.section,
        "related": [other.number for other in page.related],
    }


class Oscar(WithAccounts):
    name = "django-oscar"
    login = "/accounts/login/"
    user = EMAIL
    logout = "^/accounts/logout"

    @classmethod
    def install(cls) -> None:
        cache.pip_install(cls.name, "django-oscar[sorl-thumbnail]==4.2.1", "Whoosh==2.7.4")

    def path_of(self, page: Page) -> str:
        return f"/catalogue/{page.slug}_{page.number}/"

    @property
    def _env(self) -> dict[str, str]:
        return {"PYTHONPATH": str(self.folder), "DJANGO_SETTINGS_MODULE": "oscar_settings"}

    def fill(self) -> None:
        for name in _PROJECT:
            shutil.copy(Path(__file__).with_name(name), self.folder)
        run(_DJANGO, "migrate", env=self._env)
        products = [_product(page) for page in PAGES]
        shop = json.dumps({"admin": (USER, EMAIL, PASSWORD), "products": products})
        run(_DJANGO, "shell", "--command", "import oscar_fill", env=self._env, stdin=shop)
        run(_DJANGO, "rebuild_index", "--noinput", env=self._env)

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        command = (_DJANGO, "runserver", "--noreload", "--insecure", f"{BACK[0]}:{BACK[1]}")
        env = self._env | {"SHOP_IS_PRIVATE": "yes" if private else ""}
        return server(*command, folder=self.folder, env=env)

    def content(self) -> set[str]:
        tables = """
            catalogue_product catalogue_category catalogue_productclass catalogue_productcategory
            partner_partner partner_stockrecord basket_line order_order reviews_productreview
            reviews_vote wishlists_wishlist wishlists_line customer_productalert
            offer_conditionaloffer offer_range voucher_voucher
        """
        user = "username, email, password, is_active"
        return rows_of(self.folder / "shop.sqlite", *tables.split(), auth_user=user)

    def end_sessions(self) -> None:
        sql(self.folder / "shop.sqlite", "DELETE FROM django_session")
