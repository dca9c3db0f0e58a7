"""cgit from Debian, at the paths of Debian's configuration for Apache."""

import mimetypes
import subprocess
from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import unquote

from benchmarks.ground import repository
from benchmarks.ground.application import Application
from benchmarks.ground.handler import Request, Response, listening
from benchmarks.ground.pages import Page
from benchmarks.ground.processes import BACK, FRONT

_PROGRAM = "/usr/lib/cgit/cgit.cgi"
_STATIC = Path("/usr/share/cgit")
_SETTINGS = "css=/cgit-css/cgit.css\nlogo=/cgit-css/cgit.png\nrepo.url={name}\nrepo.path={path}\n"


class Cgit(Application):
    name = "cgit"
    needs = ("git", _PROGRAM)
    seed = "/cgit/"
    limit = 6
    turns_robots_away = True

    def path_of(self, page: Page) -> str:
        return f"/cgit/{repository.NAME}/tree/{repository.file_of(page)}"

    def fill(self) -> None:
        repository.build(self.folder / "work")

    def serve(self, *, private: bool) -> AbstractContextManager[None]:
        settings = _SETTINGS.format(name=repository.NAME, path=self.folder / "work/.git")
        (self.folder / "cgitrc").write_text(settings)
        return listening(BACK, self._answer)

    def _answer(self, request: Request) -> Response:
        path, _, query = request.target.partition("?")
        if path.startswith("/cgit/"):
            return self._cgi(request.method, unquote(path.removeprefix("/cgit")), query)
        for file in _STATIC.iterdir():
            if path == f"/cgit-css/{file.name}":
                kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
                return Response(200, [("Content-Type", kind)], file.read_bytes())
        return Response(404, [("Content-Type", "text/plain")], b"Not found\n")

    def _cgi(self, method: str, path: str, query: str) -> Response:
        """Run cgit for one request, as RFC 3875 describes."""
        env = {"CGIT_CONFIG": f"{self.folder}/cgitrc", "HTTP_HOST": f"{FRONT[0]}:{FRONT[1]}"}
        env |= {"REQUEST_METHOD": method, "SCRIPT_NAME": "/cgit"}
        env |= {"PATH_INFO": path, "QUERY_STRING": query}
        done = subprocess.run(_PROGRAM, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        head, _, body = done.stdout.partition(b"\n\n")
        headers = dict(line.split(": ", 1) for line in head.decode("latin-1").splitlines())
        status = headers.pop("Status", "200" if head else "500")
        return Response(int(status[:3]), list(headers.items()), body)
