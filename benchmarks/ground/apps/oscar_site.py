"""The shop's URLs, and the middleware that makes it private. The shop's Python reads a copy."""

from collections.abc import Callable

from django.apps import apps
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

View = Callable[[HttpRequest], HttpResponse]

urlpatterns = [
    path("i18n/", include("django.conf.urls.i18n")),
    path("", include(apps.get_app_config("oscar").urls[0])),
]


def members_only(view: View) -> View:
    def guarded(request: HttpRequest) -> HttpResponse:
        if request.user.is_authenticated or request.path == settings.LOGIN_URL:
            return view(request)
        return redirect_to_login(request.get_full_path())

    return guarded
