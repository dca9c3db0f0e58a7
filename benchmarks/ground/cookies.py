"""A login as a person would make it in a browser, saved as a `cookies.txt` file."""

from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

import lxml.html

from benchmarks.ground.application import PASSWORD, WithAccounts
from benchmarks.ground.processes import ORIGIN


def save_login(app: WithAccounts, path: Path) -> None:
    jar = CookieJar()
    browser = build_opener(HTTPCookieProcessor(jar))
    with browser.open(ORIGIN + app.login) as answer:
        page = lxml.html.fromstring(answer.read(), base_url=answer.url)
    form = page.xpath("//form[.//input[@type='password']]")[0]
    user = form.xpath(".//input[not(@type) or @type='text' or @type='email']")[0]
    password = form.xpath(".//input[@type='password']")[0]
    fields = dict(form.form_values()) | {user.name: app.user, password.name: PASSWORD}
    for button in form.xpath(".//*[@type='submit'][@name]")[:1]:
        fields[button.get("name")] = button.get("value", "")
    browser.open(form.action or page.base_url, urlencode(fields).encode()).close()

    lines = ["# Netscape HTTP Cookie File"]
    for one in jar:
        columns = (one.domain, "FALSE", one.path, "FALSE", one.expires or 0, one.name, one.value)
        lines.append("\t".join(map(str, columns)))
    path.write_text("\n".join(lines) + "\n")
