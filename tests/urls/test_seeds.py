"""Seed lists as people save them. They are only read here, and never fetched."""

import openpyxl
import pytest

from webcrawl.core.errors import UserError
from webcrawl.urls.seeds import read_seeds

A, B = "http://a.test/1", "http://b.test/list?ids=1,2;x"


def read(tmp_path, content, name="seeds.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_seeds(str(tmp_path / name))


def test_bad_lines_are_reported_by_number_and_the_rest_go_on(tmp_path):
    lines = [A, "", "# spring list", "  http://a.test/2  ", "b.test/3", "not a url", "example.org"]
    seeds = read(tmp_path, "\ufeff" + "\r\n".join(lines), "seeds.txt")
    assert seeds.urls == [A, "http://a.test/2", "http://b.test/3", "https://example.org/"]
    assert seeds.problems == [
        f"{tmp_path}/seeds.txt, line 6: skipped 'not a url', which is no URL."
    ]


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\n{B}",
        f"{A}\r{B}\r",
        f"{A} # the first\n{B}\n",
        f"{A}\r\n{B}\r\n".encode("utf-16"),
        f"{A}\r\n{B}\r\n".encode("utf-16-be"),
        f"url\n{A}\n{B}\n",
        f'{A},"{B}"\n',
        f'name,url\nfirst,{A}\n"second, too","{B}"\n',
        f'Spring sites\n\nname;URL;owner\nfirst;{A};x.org\n;;\nsecond;"{B}";y.org\n',
        f"café\t{A}\nthé\t{B}\n".encode("cp1252"),
        f"sep=|\nlink|note\n{A}|a\n{B}|b\n",
    ],
)
def test_forms_of_one_list(tmp_path, content):
    seeds = read(tmp_path, content)
    assert (seeds.urls, seeds.problems) == ([A, B], [])


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Spring sites"], [], ["name", "URL"], [1, A], [2, "soon"], [3, "click here"]):
        book.active.append(row)
    book.active["B6"].hyperlink = B
    book.save(tmp_path / "seeds.xlsx")
    seeds = read_seeds(str(tmp_path / "seeds.xlsx"))
    assert seeds.urls == [A, B]
    assert "row 5: skipped 'soon'" in seeds.problems[0]


@pytest.mark.parametrize("argument", [f"{A},{B}", f"{A}, {B}", f"{A} {B}"])
def test_commas_part_seeds_but_not_a_url(argument):
    assert read_seeds(argument).urls == [A, B]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("# none\n", "holds no http"), (b"PK\x03\x04", "no xlsx"), (b"\xd0\xcf\x11\xe0", "not text")],
)
def test_a_file_without_seeds_is_an_error(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)


def test_bad_rows_above_the_first_seed_are_not_taken_for_the_heading(tmp_path):
    seeds = read(tmp_path, f"name,url\nfirst,soon\nsecond,later\nthird,{A}\n")
    assert (seeds.urls, len(seeds.problems)) == ([A], 2)


@pytest.mark.parametrize("title", ["", "Our list, for spring\n"])
def test_commas_in_every_query_make_no_table(tmp_path, title):
    urls = ["http://a.test/?ids=1,2", "http://a.test/?ids=3,4"]
    assert read(tmp_path, title + "\n".join(urls)).urls == urls


@pytest.mark.parametrize(
    "line", ["ann:hunter2@b.test", "http://ann:hun/ter2@b.test/", "http://ann:12#hunter2@b.test/"]
)
def test_a_bad_line_does_not_give_its_password_away(tmp_path, line):
    seeds = read(tmp_path, f"{A}\n{line}\n", "seeds.txt")
    assert seeds.urls == [A]
    assert seeds.problems[0].endswith(
        ("…@b.test', which is no URL.", "…@b.test/', which is no URL.")
    )
