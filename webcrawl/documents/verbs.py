"""The words with which links and URLs say that they change something, in many languages."""

import re
import unicodedata
from functools import lru_cache

from webcrawl.documents.words import spaced_words

_ACCENTS = re.compile("[\u0300-\u036f]")

_LOG_OUT = """
    log out, logout, log off, logoff, sign out, signout, sign off, signoff, log me out, mylogout,
    end session, destroy session, session destroy, abmelden, ausloggen, déconnexion, déconnecter,
    se déconnecter, me déconnecter, cerrar sesión, desconectar, desconectarse, salir, sair,
    encerrar sessão, terminar sessão, esci, disconnetti, uitloggen, afmelden, wyloguj,
    wyloguj się, logga ut, logg ut, log ud, kirjaudu ulos, odhlásit, odhlásit se, kijelentkezés,
    deconectare, çıkış yap, oturumu kapat, đăng xuất, выход, выйти, вийти, вихід, αποσύνδεση,
    تسجيل الخروج, התנתק, ログアウト, サインアウト, 退出, 退出登录, 注销, 登出, 로그아웃
"""
# These are rarely anything but an order.
_ORDERS = """
    delete, remove, destroy, erase, purge, revert, rollback, roll back, undo, undelete, edit,
    unlock, upvote, downvote, vote up, vote down, unvote, unlike, unsubscribe, unfollow, unwatch,
    unstar, unban, unpublish, approve, unapprove, deactivate, mark read, mark as read,
    mark all read, mark all as read, mark as spam, watch this page, add to cart, addtocart,
    add to basket, add to bag, add to wishlist, add to wish list, add to favorites,
    add to favourites, add to watchlist, add to compare, cart add, basket add, empty cart,
    clear cart, empty basket, move to trash,
    löschen, loeschen, entfernen, bearbeiten, zurücksetzen, rückgängig, abstimmen, abonnieren,
    abbestellen, in den warenkorb, gefällt mir,
    supprimer, effacer, éditer, s abonner, se désabonner, ajouter au panier, j aime,
    eliminar, borrar, editar, revertir, deshacer, votar, suscribirse, darse de baja, me gusta,
    añadir al carrito, agregar al carrito, añadir a la cesta,
    excluir, apagar, remover, curtir, adicionar ao carrinho,
    elimina, cancella, rimuovi, modifica, iscriviti, aggiungi al carrello, mi piace,
    verwijderen, verwijder, bewerken, in winkelwagen, usuń, edytuj, głosuj, dodaj do koszyka,
    radera, ta bort, redigera, lägg i varukorg, slett, poista, muokkaa, smazat, odstranit,
    upravit, törlés, szerkesztés, șterge, düzenle, sepete ekle, hapus, xóa,
    удалить, править, редактировать, откатить, голосовать, проголосовать, подписаться,
    отписаться, в корзину, добавить в корзину, видалити, редагувати, διαγραφή, حذف, מחק,
    削除, 削除する, 編集, 編集する, 投票する, カートに入れる, カートに追加, 删除, 刪除, 编辑, 編輯,
    取消订阅, 加入购物车, 加入購物車, 삭제, 편집, 장바구니 담기
"""
# These are also nouns, or words of another language.
_DOUBTFUL = """
    vote, like, lock, subscribe, follow, star, ban, trash, restore, reject, del, buy, buy now,
    modifier, voter, annuler, sperren, sil, 投票, 订阅
"""
# These can stand beside a verb without turning it into a title.
_OBJECTS = """
    this, the, my, me, all, it, now, to, from, for, as, do, user, account, session, page, post,
    item, entry, comment, message, reply, thread, topic, article, record, product, profile,
    file, image, section, source, changes, revision, cart, basket, list, newsletter, permanently,
    den, die, das, diese, diesen, jetzt, seite, beitrag, eintrag, kommentar, konto, artikel,
    le, la, l, ce, cet, cette, mon, compte, commentaire, el, este, esta, mi, cuenta, página,
    comentario, entrada, il, questo, o, conta, эту, страницу, запись, комментарий, аккаунт
"""


@lru_cache(maxsize=8192)
def plain(text: str) -> str:
    """Return the words of a text or a name, in lower case, without accents and one space apart."""
    spaced = spaced_words(text)
    return spaced if spaced.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", spaced))


def any_of(*lists: str) -> str:
    """Return a regular expression for any of the phrases, which commas separate."""
    phrases = {plain(phrase) for phrases in lists for phrase in phrases.split(",")}
    return f"(?:{'|'.join(sorted(phrases, key=lambda phrase: (-len(phrase), phrase)))})"


def _phrase(*verbs: str) -> re.Pattern[str]:
    objects = any_of(_OBJECTS)
    return re.compile(rf"(?:{objects} ){{0,2}}{any_of(*verbs)}(?: {objects}){{0,3}}")


# The whole of a plain text matches one of these if it is a verb with no more than its object.
LOGS_OUT = _phrase(_LOG_OUT)
ORDERS = _phrase(_LOG_OUT, _ORDERS)
MAY_ORDER = _phrase(_LOG_OUT, _ORDERS, _DOUBTFUL)
# This finds a verb anywhere in a plain text.
VERB = re.compile(rf"(?<!\S){any_of(_LOG_OUT, _ORDERS, _DOUBTFUL)}(?!\S)")
