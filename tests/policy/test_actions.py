"""Which links act, and which only look as if they did."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webcrawl.core.outcomes import Role
from webcrawl.documents.html import read_html
from webcrawl.policy.actions import action_in, may_act
from webcrawl.policy.entry import Entry
from webcrawl.policy.leads import linked

HOME = Entry.of("http://a.test/start")


def entries(html, page=HOME):
    links = read_html(html, page.url, "utf-8").links
    return [linked(page, link, page_says_nofollow=False) for link in links]


def entry(line):
    """Return the entry for a line that holds a URL and a label, or a whole element."""
    href, _, text = line.partition(" ")
    return entries(line if line[0] == "<" else f'<a href="{href}">{text}</a>')[0]


ACTS = """
/topic/green-tea-5/7/post/update/ Edit
/forum/teas-2/topic/green-tea-5/delete/ Delete topic
/moderation/topic/green-tea-5/change/sticky/ Change to sticky
/tracking/mark/forums/ Mark forums read
/green-tea/_edit/ Edit
/wikiedit?name=Tea Edit
/index.php/logout Log out
/blog/logout Log out
/support/logout Log out
/support/tickets/5/delete Delete
/library/books/5/delete Delete
/kb/article/delete?id=5 Delete
/x?action=list_delete&id=5
/me/repo/compare/main...draft?style=split
/api.php?action=createaccount&createtoken=123ABC
/logout
/accounts/logout/ Bye
/users/sign_out
/auth/signOut.do
/logout.html Log out
/index.php/Special:UserLogout
/index.php?title=Special:UserLogout&amp;returnto=Main
/index.php?route=account/logout
/?q=user/logout
/?page=logout
/?mylogout=
/doku.php?id=start&amp;do=logout
/ucp.php?mode=logout
/abmelden
/compte/d%C3%A9connexion
/bye Log out (alice)
/index.php?id=7 Abmelden
/s/end ログアウト
/u?x=1 Выйти
/index.php?title=Tea&amp;action=edit
/index.php?title=Tea&amp;veaction=editsource&amp;action=formedit
/index.php?title=Tea&amp;action=rollback
/index.php?title=Tea&amp;action=watch
/index.php?title=Tea&amp;action=markpatrolled
/wiki/Tea?action=delete
/docs/tea.html?action=revert
/?do=subscribe
/?cmd=deleteComment
/issue5?@action=remove
/shop/?add-to-cart=12
/list?delete=5
/list?remove_item=ab12
/list?delete_id=5
/poll?vote=up
/x?token=8f3a9c2e51d04b7a%2B%5C
/x?_wpnonce=1a2b3c4d5e
/x?sesskey=AbCdEfGhIj
/x?csrfmiddlewaretoken=Zx81kQ
/checkout/x/form_key/Zx81kQ/
/wp-admin/
/wp-admin/post-new.php
/posts/5/delete
/posts/5/delete/
/posts/delete/5
/posts/5/like 12
/blog/7/edit
/delete.php?id=5
/delete-post/5 Delete post
/delete_comment/5
/posts/my-post/delete Delete
/wiki/Tea/edit Edit
/vote?id=3&amp;how=up
/vote/3 ▲
/vote/3 Vote for Alice
/cart/add/5
/basket/clear
/add-to-cart/5
/newsletter/unsubscribe/9f8e7d6c5b4a39281706
/owner/repo/_edit/main/README.md
/owner/repo/action/star
/beitrag/5/loeschen
/articulo/eliminar/5
/x.php?id=7 Löschen
/x.php?id=7 Beitrag löschen
/x.php?id=7 Supprimer ce commentaire
/x.php?id=7 Añadir al carrito
/x.php?id=7 削除
/x.php?id=7 删除
/x.php?id=7 삭제
/x.php?id=7 [edit]
/r/88 Add to cart
<a href="/posts/5" data-method="delete">Away with it</a>
<a href="/go" data-turbo-method="post">Go</a>
<a href="/go" onclick="return confirm('Sure?')">Go</a>
<a href="/go?id=5" aria-label="Delete"><svg></svg></a>
<a href="/go?id=5"><i class="fa fa-trash"></i></a>
<a href="/go?id=5"><img src="x.png" alt="Remove"></a>
<a href="/docs/5/delete" class="btn">Delete</a>
<a href="/posts/my-post/delete/" rel="nofollow">Delete</a>
<a href="/go?id=5"><img src="x.png"></a> <a href="/go?id=5">Delete</a>
"""

SHOWS = """
/help?cmd=delete delete
/index.php/Logout Logout
/wiki/Help:Logout Logout
/calendar?event=star-party Star party
/api?function=array_add array_add
/title/123/the-star The Star film
/p/4711 Buy now
/list?pageToken=8f3a9c2e51d04b7a
/docs/15/sql-delete.html DELETE
/git-revert.html git-revert[1]
/3/library/logout.html Logout
/docs/auth/logout Logout
/reference/delete/ delete
/kubectl/delete/ delete
/help/delete-account Delete account
/how-to-log-out How to log out
/logging-out Logging out
/blog/why-we-delete-old-posts Why we delete old posts
/2024/05/delete-account/ Delete account
/2024/05/vote Vote
/delete-files-in-linux Delete files in Linux
/wiki/Delete Delete
/wiki/Log_out Log out
/index.php/Logout Logout
/index.php?title=Logout Logout
/index.php?title=Delete Delete
/doku.php?id=logout Logout
/doku.php?id=wiki:delete delete
/tag/edit edit
/questions/123/delete-account Delete account
/t/delete-account/123 Delete account
/issues/12 Delete account
/?p=12 Delete
/wiki/L%C3%B6schen Löschen
/artikel/konto-sicher-loeschen So löschen Sie Ihr Konto
/vote/123 Roll call 123
/votes/123 Votes
/watch?v=8f3a9c2e51d Watch
/newsletter Subscribe
/feed.xml Subscribe
/pricing Buy now
/product/12 Add to cart
/search?q=delete delete
/search?q=logout
/list?sort=votes
/index.php?action=view_delete_log
/index.php?action=credit
/index.php?action=show&amp;id=5
/index.php?mode=list
/api/items?pageToken=8f3a9c2e51d04b7a
/lexer?token=keyword
/files/report.pdf?token=8f3a9c2e51d04b7a
/icons/delete.png?v=3
/wp-admin/css/login.css
/repo/tree/src/delete.php?h=main delete.php
/owner/repo/src/branch/main/logout logout
/_static/edit.html
/ciudad/5/casa-del-mar Casa del Mar
/api?id=5 logout()
<a href="/posts/5" data-method="get">Show</a>
<a href="/posts?id=5" class="tag-delete" title="Delete">An ordinary title</a>
"""


@pytest.mark.parametrize("line", ACTS.strip().splitlines())
def test_a_link_that_acts_has_evidence(line):
    assert action_in(entry(line))


@pytest.mark.parametrize("line", SHOWS.strip().splitlines())
def test_a_link_that_only_shows_something_has_none(line):
    assert action_in(entry(line)) is None


@pytest.mark.parametrize("line", ["/blog/logout Logout", "/upkeep/logout/ Logout"])
def test_a_doubtful_logout_is_taken_for_an_article_where_there_is_no_session_to_end(line):
    assert action_in(entry(line), has_login=True)
    assert action_in(entry(line), has_login=False) is None


def test_a_token_that_the_linking_page_has_too_is_no_one_time_token():
    page = Entry.of("http://a.test/tree?token=8f3a9c2e51d04b7a")
    html = "<a href=/a?token=8f3a9c2e51d04b7a>a</a> <a href=/a?token=0000aaaa1111bbbb>b</a>"

    assert [bool(action_in(link)) for link in entries(html, page)] == [False, True]


def test_a_redirect_or_an_asset_may_carry_a_token_but_no_order():
    for way in ({"chain": (HOME.key,)}, {"role": Role.ASSET}):
        assert action_in(replace(entry("/x?token=8f3a9c2e51d04b7a"), **way)) is None
        assert action_in(replace(entry("/x?do=delete"), **way))
        assert action_in(replace(entry("/logout"), **way))


def test_a_sitemap_outweighs_a_verb_in_the_path_but_no_command():
    assert action_in(replace(entry("/bills/5/vote"), listings=1)) is None
    assert action_in(replace(entry("/bills/5?do=edit"), listings=1))


WORDS = sorted({*re.findall(r"(?<=/)[^/?\s\"<>]+", ACTS + SHOWS), "moderation%2F5", "Cart", "5"})


@settings(max_examples=3000)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4), st.sampled_from(["", "/"]))
def test_the_quick_look_at_a_path_hides_no_evidence(segments, end):
    entry = Entry.of(f"http://a.test/{'/'.join(segments)}{end}".partition("#")[0])
    assert may_act(entry) or action_in(entry) is None


@pytest.mark.parametrize("line", ACTS.strip().split("\n"))
def test_the_quick_look_passes_no_link_that_acts_even_without_its_label(line):
    bare = replace(entry(line), cue="")
    assert may_act(bare) or action_in(bare) is None
