"""Small office files and pictures, made on the spot."""

import io

import docx
import openpyxl
import pptx
import pypdfium2
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def word(text):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


def sheet(*rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return saved(workbook)


def slides(*titles):
    deck = pptx.Presentation()
    for title in titles:
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = title
    return saved(deck)


def locked(document, password):
    file = io.BytesIO()
    OOXMLFile(io.BytesIO(document)).encrypt(password, file)
    return file.getvalue()


def pages_of(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.get_textpage().get_text_range() for page in document]


def picture(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def plain(colour, size=(100, 100), format="PNG"):
    return picture(Image.new("RGB", size, colour), format)
