"""Small files of each format, made on the spot. All the texts are model-written."""

import gzip
import io
import json

import docx
import polars as pl

from whowrote.corpus.options import ReadOptions
from whowrote.corpus.reader import read_corpus

ROWS = [
    {"id": "007", "author": "Ana María", "text": 'Compré pan, y "jamón"; después\nvolví a casa.', "place": "NA"},
    {"id": "008", "author": "O'Brien", "text": "Nothing much happened, but I wrote it down.", "place": "US"},
    {"id": "009", "author": "Zoë", "text": "We met at the café; it rained.", "place": "NA"},
]
TABLE = pl.DataFrame(ROWS)
GUTENBERG = """The Project Gutenberg EBook of A Tale

*** START OF THIS PROJECT GUTENBERG EBOOK A TALE ***

It was a dark night.

*** END OF THIS PROJECT GUTENBERG EBOOK A TALE ***
"""
TEI = """<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader><fileDesc><titleStmt><title>La casa : edición ELTeC</title>
<author sex="F">Pérez, Ana (1800-1880)</author></titleStmt></fileDesc></teiHeader>
<text><front><p>Por Ana Pérez</p></front>
<body><head>I</head><p>Nadie se acuer\xadda de <hi>él</hi>.<note>Así en el original.</note></p>
<p>Vivió do<lb break="no"/>ce<lb/>años&mdash;o <choice><sic>treze</sic><corr>trece</corr></choice>.</p></body>
<back><p>Índice</p></back></text></TEI>
"""
BLOG = (
    b"<Blog>\n<date>01,May,2004</date>\n<post>\n Tom & I <3 the caf\xe9&nbsp;a lot. urlLink Look\0\n</post>\n"
    b"<date>02,May,2004</date>\n<post>\n</post>\n<date>03,May,2004</date>\n<post>\nBye&nbsp now.\n</post>\n</Blog>"
)


def pan_author(*documents, attributes='lang="en"'):
    inner = "".join(f"<document><![CDATA[{document}]]></document>\n" for document in documents)
    return f"<author {attributes}>\n<documents>\n{inner}</documents>\n</author>\n"


def saved(write, **options):
    """The bytes that a library's writer gives."""
    stream = io.BytesIO()
    write(stream, **options)
    return stream.getvalue()


def word_file(*paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document.save)


def pdf_file(*lines):
    """One page. Without lines it is as a scan is: a page with no text."""
    content = "BT /F1 12 Tf 14 TL 50 700 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources <</Font <</F1 5 0 R>> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()


def table_files():
    """`TABLE` in each format, by file name."""
    lines = TABLE.write_ndjson().encode()
    return {
        "t.csv": TABLE.write_csv().encode(),
        "t.tsv": TABLE.write_csv(separator="\t").encode(),
        "t.jsonl": lines,
        "t.json": json.dumps(ROWS, indent=1).encode(),
        "t.parquet": saved(TABLE.write_parquet),
        "t.xlsx": saved(TABLE.write_excel),
        "t.csv.gz": gzip.compress(TABLE.write_csv().encode(), mtime=0),
        "t.jsonl.gz": gzip.compress(lines, mtime=0),
    }


def put(folder, files):
    """Write files, given by their paths from the folder, as text or bytes. Returns the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def read_one(folder, name, content, **options):
    return read_corpus([put(folder, {name: content}) / name], ReadOptions(**options))
