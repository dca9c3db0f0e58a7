"""What the label of a button says that pressing it does, in many languages."""

import re

from webcrawl.documents import verbs

_MORE = """
    more, older, earlier, further, next, mehr, weitere, ältere, weiter, nächste, plus, suivant,
    suivante, más, siguiente, mais, próxima, altri, altro, di più, successiva, meer, volgende,
    więcej, mer, fler, flere, lisää, další, daha fazla, ещё, еще, больше, далее, більше, もっと,
    さらに, 次へ, 更多, 下一页, 더 보기, 더보기
"""
_SHOW = """
    load, show, see, view, read, expand, display, reveal, continue reading, anzeigen, laden, zeigen,
    weiterlesen, voir, afficher, charger, lire, ver, mostrar, cargar, carregar, leer, mostra,
    carica, toon, lees, pokaż, visa, vis, näytä, zobrazit, göster, показать, загрузить, 展开, 表示
"""
# These act, besides the verbs with which links do.
_ACTS = """
    order, purchase, pay, checkout, check out, donate, book, reserve, bid, send, submit, save, add,
    create, update, confirm, apply, accept, agree, allow, decline, cancel, clear, reset, archive,
    publish, share, report, flag, block, mute, join, leave, invite, register, sign up, sign in,
    log in, login, upgrade, install, upload, generate, start, stop, restart, run, transfer, claim,
    redeem, enable, disable, mark, rate, skip, kaufen, bestellen, senden, speichern, akzeptieren,
    acheter, commander, envoyer, enregistrer, accepter, comprar, enviar, guardar, aceptar,
    acquista, invia, kopen, kup, купить, заказать, отправить, 購入, 购买, 구매
"""


def _anywhere(*lists: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S){verbs.any_of(*lists)}(?!\S)")


_SAYS_MORE, _SAYS_SHOW, _SAYS_ACT = _anywhere(_MORE), _anywhere(_SHOW), _anywhere(_ACTS)
_SAYS_TRADE = _anywhere("purchase, pay, place order, order now, donate, accept, confirm, submit")
_SAYS_LESS = re.compile(r"\b(less|fewer|weniger|moins|menos|learn more|more (actions|options))\b")
_MOST_WORDS = 7
_SHORT_ORDER = 4  # A longer label with a verb in its middle is a heading or a question.


def acts(label: str) -> bool:
    """Return whether a label gives an order, as "Buy more" does and "Show more likes" does not."""
    words = verbs.plain(label[:200])
    found = [one for pattern in (verbs.VERB, _SAYS_ACT) if (one := pattern.search(words))]
    if not found or "?" in label:
        return False
    is_short = words.count(" ") < _SHORT_ORDER or " and " in words or not words.isascii()
    return is_short or any(one.start() == 0 for one in found)


def orders(label: str) -> bool:
    """Return whether the label of a tab or a section acts. One such as "Install" is a heading."""
    words = verbs.plain(label[:200])
    return acts(label) and bool(verbs.VERB.search(words) or _SAYS_TRADE.match(words))


def promises_more(label: str) -> bool:
    """Return whether a label is one such as "Load more", "Show all" or "Next page"."""
    words = verbs.plain(label[:200])
    if words.count(" ") >= _MOST_WORDS or _SAYS_LESS.search(words) or acts(label):
        return False
    return bool(_SAYS_MORE.search(words) or _SAYS_SHOW.match(words))
