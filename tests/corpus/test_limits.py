import gzip
import io
import zipfile

import pytest
import xlsxwriter
from sample_files import put, read_one, table_files, word_file

from whowrote.corpus import limits
from whowrote.corpus.reader import read_corpus
from whowrote.errors import CorpusError

LONG = "word " * 300_000


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.csv", "a.jsonl", "a.docx"])
def test_a_text_over_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", limits.MEGABYTE)
    content = {
        "a.txt": lambda: LONG,
        "a.txt.gz": lambda: gzip.compress(LONG.encode()),
        "a.csv": lambda: f'id,text\n1,"{LONG}"\n',
        "a.jsonl": lambda: f'{{"text": "{LONG}"}}\n',
        "a.docx": lambda: word_file(LONG),
    }[name]()
    with pytest.raises(CorpusError, match="over the limit of 1 MB"):
        read_one(tmp_path, name, content)


@pytest.mark.parametrize(("name", "before", "after"), [("a.txt", "", ""), ("a.csv", 'id,text\n1,"', '"\n2,b\n')])
def test_a_book_of_50_mb_is_read(tmp_path, name, before, after):
    book = "It was a dark night, and nobody came to the door.\n" * 1_050_000
    assert read_one(tmp_path, name, before + book + after)["text"].str.len_bytes()[0] == len(book)


@pytest.mark.parametrize("name", ["a.txt.gz", "a.csv.gz", "a.docx", "a.xlsx"])
def test_a_file_that_unpacks_to_far_more_than_text_does_is_refused(tmp_path, name):
    stream, filler = io.BytesIO(), b"text\n" + b"\n" * (40 * limits.MEGABYTE)
    if name.endswith(".gz"):
        stream.write(gzip.compress(filler, 6))
    else:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("part.xml", filler)
    with pytest.raises(CorpusError, match="over 500 times its size"):
        read_one(tmp_path, name, stream.getvalue())


@pytest.mark.parametrize("stray", ["x", None])
def test_a_far_cell_in_a_sheet_is_refused_unless_it_is_only_formatted(tmp_path, stray):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "Hello"])
        sheet.write(20_000, 16_000, stray, book.add_format({"bold": True}))
    if stray:
        with pytest.raises(CorpusError, match="Delete stray cells"):
            read_corpus([tmp_path / "a.xlsx"])
    else:
        assert read_corpus([tmp_path / "a.xlsx"])["text"].to_list() == ["Hello"]


def test_a_workbook_over_the_unpacked_limit_is_refused(tmp_path, monkeypatch):
    content = table_files()["t.xlsx"]
    monkeypatch.setattr(limits, "UNPACKED_BYTES", len(content) + 1)
    with pytest.raises(CorpusError, match="its unpacked size is over the limit"):
        read_one(tmp_path, "a.xlsx", content)


@pytest.mark.parametrize("depth", [3000, 100_000])
@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("a.xml", ("<TEI><text><body>", "<p>", "</p>", "</body></text></TEI>")),
        ("a.html", ("<body>", "<div>", "</div>", "")),
        ("a.json", ('[{"text": "a", "more": ', "[", "]", "}]")),
        ("a.jsonl", ('{"text": "a", "more": ', '{"a":', "}", "}\n")),
    ],
)
def test_deep_nesting_is_refused(tmp_path, name, shape, depth):
    with pytest.raises(CorpusError, match=r"nested over \d+ deep"):
        read_one(tmp_path, name, shape[0] + shape[1] * depth + "1" + shape[2] * depth + shape[3])


def test_deep_folders_are_refused(tmp_path):
    with pytest.raises(CorpusError, match="nested over 100 deep"):
        read_corpus([put(tmp_path, {"d/" * 102 + "a.txt": "a"})])


BODIES = [
    "<TEI><text><body><p>&mine;</p></body></text></TEI>",
    "<author><document>&mine;</document></author>",
    "<p>&mine;</p>",
]


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize(
    "doctype", ['<!DOCTYPE x [<!ENTITY mine SYSTEM "{0}/secret.txt">]>', '<!DOCTYPE x SYSTEM "{0}/outside.dtd">']
)
def test_xml_loads_nothing_from_outside(tmp_path, doctype, body):
    put(tmp_path, {"secret.txt": "secret", "outside.dtd": '<!ENTITY mine "secret">'})
    with pytest.raises(CorpusError, match="outside entity"):
        read_one(tmp_path, "a.xml", doctype.format(tmp_path.as_uri()) + body)


def test_xml_entities_of_its_own_work_but_cannot_multiply(tmp_path):
    def document(levels):
        entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(levels))
        return f'<!DOCTYPE p [<!ENTITY e0 "ha">{entities}]><p>&e{levels};</p>'

    assert read_one(tmp_path, "a.xml", document(1))["text"].item() == "ha" * 10
    with pytest.raises(CorpusError, match=r"a\.xml"):
        read_one(tmp_path, "a.xml", document(7))
