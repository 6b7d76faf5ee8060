"""The book inside a Project Gutenberg file."""


def strip_gutenberg(text: str) -> str:
    return text
