"""markitdown, already loaded, and the documents that it and terebyte read.

`markitdown_peer.py FOLDER COUNT` writes COUNT documents of each kind and some photos into FOLDER.
With no arguments it reads paths from stdin, and prints the text of each as a JSON string.
"""

import json
import random
import sys
from pathlib import Path

from docx import Document
from markitdown import MarkItDown
from openpyxl import Workbook
from PIL import Image
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate

# The benchmark looks for this at the end of every document.
LAST_WORD = "Zeppelin"
SYLLABLES = ["an", "bel", "cor", "di", "en", "for", "gra", "his", "ly", "ment", "or", "tion"]


def words(count: int) -> str:
    return " ".join("".join(random.choices(SYLLABLES, k=3)) for _ in range(count))


def write_documents(stem: Path) -> None:
    paragraphs = [*(words(70) for _ in range(80)), LAST_WORD]
    style = getSampleStyleSheet()["BodyText"]
    SimpleDocTemplate(f"{stem}.pdf").build([Paragraph(text, style) for text in paragraphs])

    report = Document()
    for cell in (cell for row in report.add_table(20, 4).rows for cell in row.cells):
        cell.text = words(2)
    for text in paragraphs:
        report.add_paragraph(text)
    report.save(f"{stem}.docx")

    workbook = Workbook()
    sheet = workbook.worksheets[0]
    for number in range(1000):
        sheet.append([number, words(2), words(1), random.randrange(9999), random.randrange(99) / 4])
    sheet.append([LAST_WORD])
    workbook.save(f"{stem}.xlsx")


def main() -> None:
    if len(sys.argv) > 1:
        random.seed(1)
        for number in range(int(sys.argv[2])):
            write_documents(stem := Path(sys.argv[1], str(number)))
            Image.effect_noise((1600, 1200), 20).save(f"{stem}.jpg", quality=90)
        return
    converter = MarkItDown()
    for path in sys.stdin:
        print(json.dumps(converter.convert(path.rstrip("\n")).markdown), flush=True)


main()
