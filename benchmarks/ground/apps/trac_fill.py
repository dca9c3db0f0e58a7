"""Sets the admin's password, and files the tickets on standard input. Trac's Python runs it."""

import json
import sys

from acct_mgr.api import AccountManager
from trac.env import Environment
from trac.ticket.model import Ticket

project, user, password = sys.argv[1:]
environment = Environment(project)
AccountManager(environment).set_password(user, password)
for fields in json.load(sys.stdin):
    comment = fields.pop("comment")
    ticket = Ticket(environment)
    ticket.populate(fields | {"reporter": "writer", "status": "new"})
    ticket.insert()
    if comment:
        ticket["priority"] = "minor"
        ticket.save_changes(user, comment)
