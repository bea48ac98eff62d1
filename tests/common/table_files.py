"""Tables saved the ways that people save them."""

import csv
import io
import re
import zipfile

import openpyxl


def as_text(rows, separator=",", encoding="utf-8", newline="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=newline, quoting=quoting).writerows(rows)
    return text.getvalue().encode(encoding)


def as_workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book)


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def rewritten(book, *replacements):
    """The workbook with pieces of its XML replaced, as another program would write it."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as source, zipfile.ZipFile(file, "w") as target:
        for name in source.namelist():
            content = source.read(name).decode()
            for pattern, new in replacements:
                content = re.sub(pattern, new, content)
            target.writestr(name, content)
    return file.getvalue()


def as_strict(book):
    usual = r"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/"
    return rewritten(book, (usual, r"purl.oclc.org/ooxml/\1/"))
