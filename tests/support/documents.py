"""One small report in each format, made by another library than its reader where there is one."""

import io

import docx
import pptx
import xlsxwriter
import xlwt
from matplotlib.figure import Figure

from webcrawl.core import media_types

TITLE, HEADING = "Harbour report", "Tides"
NEVER_ENDING_CONVERTER = """
import threading
def convert(content):
    threading.Event().wait()
"""
SENTENCE = "The water was high in the harbour this morning, and all of the boats stayed at home."
TABLE = [["Month", "Height"], ["March", "4.5"]]


def _saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word(url, text=SENTENCE):
    document = docx.Document()
    document.core_properties.title = TITLE
    document.add_heading(HEADING, 2)
    paragraph = document.add_paragraph(text)
    anchor = docx.oxml.OxmlElement("w:hyperlink")
    kind = docx.opc.constants.RELATIONSHIP_TYPE.HYPERLINK
    anchor.set(docx.oxml.ns.qn("r:id"), document.part.relate_to(url, kind, is_external=True))
    anchor.append(paragraph.add_run(" More")._r)
    paragraph._p.append(anchor)
    _fill(document.add_table(2, 2))
    return _saved(document)


def slides(url):
    deck = pptx.Presentation()
    deck.core_properties.title = TITLE
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = HEADING
    run = slide.placeholders[1].text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = SENTENCE, url
    _fill(slide.shapes.add_table(2, 2, 0, 0, 100, 100).table)
    return _saved(deck)


def _fill(table):
    for r, row in enumerate(TABLE):
        for c, text in enumerate(row):
            table.cell(r, c).text = text


def workbook(url):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.set_properties({"title": TITLE})
        sheet = book.add_worksheet(HEADING)
        sheet.write_row(0, 0, TABLE[0])
        sheet.write_row(1, 0, ["March", 4.5])
        book.add_worksheet("Notes").write_url(0, 0, url, string=SENTENCE)
    return file.getvalue()


def old_workbook(url):
    book = xlwt.Workbook()
    book.add_sheet(TITLE).write(0, 0, f"{SENTENCE} See {url}.")
    sheet = book.add_sheet(HEADING)
    for r, row in enumerate([TABLE[0], ["March", 4.5]]):
        for c, value in enumerate(row):
            sheet.write(r, c, value)
    return _saved(book)


def pdf(url):
    figure = Figure((10, 6))
    figure.text(0.05, 0.9, HEADING, size=24)
    figure.text(0.05, 0.8, SENTENCE, size=10, url=url)
    axes = figure.add_axes((0.1, 0.2, 0.6, 0.3))
    axes.axis("off")
    axes.table(TABLE, loc="center", cellLoc="left").scale(1, 2)
    figure.lines += [axes.axhline(y, xmax=0.01) for y in (0, 0.01)]
    figure.savefig(file := io.BytesIO(), format="pdf", metadata={"Title": TITLE})
    return file.getvalue()


def rich_text(url):
    rows = "".join(rf"\trowd\cellx900\cellx1800\intbl {a}\cell {b}\cell\row " for a, b in TABLE)
    link = rf'{{\field{{\*\fldinst HYPERLINK "{url}"}}{{\fldrslt More}}}}'
    body = rf"\pard\outlinelevel1 {HEADING}\par\pard {SENTENCE} Caf\'e9 {link}\par {rows}"
    return rf"{{\rtf1\ansi\ansicpg1252{{\info{{\title {TITLE}}}}}{body}}}".encode()


def xml(url):
    body = (
        f'<section><title>{HEADING}</title><para>{SENTENCE} <ulink url="{url}"/></para></section>'
    )
    return f'<?xml version="1.0"?><book><title>{TITLE}</title>{body}</book>'.encode()


def plain_text(url):
    return f"{TITLE}\n\n{HEADING}\n{SENTENCE} (See {url}.)\n".encode()


MAKERS = {
    media_types.DOCX: word,
    media_types.PPTX: slides,
    media_types.XLSX: workbook,
    media_types.XLS: old_workbook,
    media_types.PDF: pdf,
    media_types.RTF: rich_text,
    media_types.XML: xml,
    "text/plain": plain_text,
}


def locked_pdf():
    """Its password is not the empty one."""
    lock = b"<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>" % (b"ab" * 32, b"cd" * 32)
    return pdf("http://a.test/").replace(
        b"trailer\n<<", b"trailer\n<< /Encrypt %s /ID[<00><00>]" % lock
    )
