"""The lines that a page shows in the place of content which its scripts have not got."""

import re

_LOADING = (
    r"loading|please wait|one moment|fetching|initiali[sz]ing|connecting|wird geladen|lade[nt]?"
    r"|lädt|bitte warten|chargement|veuillez patienter|cargando|carregando|caricamento|ładowanie"
    r"|laddar|indlæser|ladataan|načítání|yükleniyor|загрузка|завантаження|読み込み中|加载中|載入中"
    r"|正在加载|로딩 ?중"
)
_IS_LOADING = re.compile(
    rf"\W*((\w+ ){{0,3}}({_LOADING})[\w ,%]{{0,30}}(\.\.+|…)[\w .…%]{{0,20}}"
    r"|loading\W+please wait\W*)",
    re.IGNORECASE,
)
_SAYS_LOADING = re.compile(rf"\W*({_LOADING})( \w+)?\W*", re.IGNORECASE)
_ERROR = re.compile(
    r"something (has )?(went|gone) wrong|error (has )?occurred|(application|network|server) error"
    r"|unexpected (application )?error|(failed|unable) to (fetch|load|connect)|error loading"
    r"|(could ?n.?o?t|can.?n?o?t) (be )?load|loading (chunk \S+ )?failed"
    r"|^\W*(\w*error|oops)(:|\W*$)"
    r"|session (has )?(expired|timed out)|^\W*unauthori[sz]ed\W*$"
    r"|fehler (ist )?aufgetreten|schief ?gelaufen|erreur (est survenue|s.est produite)"
    r"|algo (salió mal|deu errado)|(ocurrido|producido|ocorreu) u[nm] erro|andato storto"
    r"|что-то пошло не так|произошла ошибка|エラーが発生|出错了|加载失败|오류가 발생",
    re.IGNORECASE,
)
ASKS_FOR_SCRIPTS = re.compile(
    r"(enable|requires?|needs?|turn on|without)\W+(\w+\W+){0,3}javascript", re.IGNORECASE
)
_LONGEST_LINE = 200
_NEXT_TO_NOTHING = 60  # This is in characters.


def loading_line(text: str) -> str | None:
    """Return a line such as "Loading…". Without the dots, it may be the heading of an article."""
    patterns = (_IS_LOADING, _SAYS_LOADING) if len(text) < _NEXT_TO_NOTHING else (_IS_LOADING,)
    return next((line for line in _lines(text) for one in patterns if one.fullmatch(line)), None)


def error_line(text: str) -> str | None:
    """Return a line such as "Something went wrong"."""
    return next(filter(_ERROR.search, _lines(text)), None)


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.split("\n")) if len(line) < _LONGEST_LINE]
