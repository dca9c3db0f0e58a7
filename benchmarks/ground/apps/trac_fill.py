"""Adds a password, a start page and the tickets on standard input. Trac's Python runs it."""

import json
import sys

from acct_mgr.api import AccountManager
from trac.env import Environment
from trac.ticket.model import Ticket
from trac.wiki.model import WikiPage

project, user, password = sys.argv[1:]
environment = Environment(project)
AccountManager(environment).set_password(user, password)

# The stock start page is a placeholder that says `noindex, nofollow` until a project replaces it.
start = WikiPage(environment, "WikiStart")
start.text = "= Handbook\n\nThe notes on country trades are in the [report:1 active tickets].\n"
start.save(user, "Replace the placeholder")

for fields in json.load(sys.stdin):
    comment = fields.pop("comment")
    ticket = Ticket(environment)
    ticket.populate(fields | {"reporter": "writer", "status": "new"})
    ticket.insert()
    if comment:
        ticket["priority"] = "minor"
        ticket.save_changes(user, comment)
