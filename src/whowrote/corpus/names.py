"""Authors, titles and classes from the names of files and subfolders."""

from collections import defaultdict

from whowrote.corpus.columns import AUTHOR, CANDIDATE, FOLDER, TITLE
from whowrote.corpus.folders import Entry
from whowrote.corpus.limits import format_of

_GENDER_NAMES = ("female", "male")


def split_name(name: str) -> tuple[str | None, str | None]:
    """The author and title in `Author_Title.txt`, `Author_-_Title.txt` or `Author - Title.txt`."""
    stem = name[:-3] if name.lower().endswith(".gz") else name
    stem = stem[: len(stem) - len(format_of(name))]
    for mark in ("_-_", " - ", "_"):
        author, found, title = stem.partition(mark)
        if found and author.strip() and title:
            return author.replace("_", " ").strip(), title.replace("_", " ").strip()
    return None, None


def _names_are_authors(entries: list[Entry], authors: list[str | None]) -> bool:
    """Not in `female/text_1.txt` and `male/text_1.txt`, nor in `female/f_1.txt` and `male/m_1.txt`."""
    classes_of: dict[str, set[object]] = defaultdict(set)
    for entry, author in zip(entries, authors, strict=True):
        if author:
            classes_of[author].add(entry.folder)
    folders = {entry.folder for entry in entries}
    if len(folders) > 1:
        return len(classes_of) > len(folders)
    return len(classes_of) > 1 or not any(entry.stated for entry in entries)


def guess_from_names(entries: list[Entry], author_from: str | None) -> None:
    """Fill in what each file's name and place suggest."""
    names = [split_name(entry.name) for entry in entries]
    by_name = author_from == "name" or (
        author_from is None and _names_are_authors(entries, [author for author, _ in names])
    )
    several_folders = len({entry.folder for entry in entries} - {None}) > 1
    for entry, (author, title) in zip(entries, names, strict=True):
        guessed = entry.guessed
        if author and author.lower() in _GENDER_NAMES:
            guessed["gender"] = author.lower()
        elif by_name and author:
            # In `Austen/emma_1.txt` the work is `emma`, should the subfolder turn out to be the author.
            numbered = several_folders and author != entry.folder and title and title.isdecimal()
            guessed[AUTHOR], guessed[TITLE] = author, author if numbered else title
        if author_from == "folder":
            guessed[AUTHOR] = entry.folder
        elif entry.folder and (several_folders or not by_name or not author):
            guessed[FOLDER] = entry.folder
            if author_from is None and entry.folder.lower() not in _GENDER_NAMES:
                guessed[CANDIDATE] = entry.folder
