"""`whowrote explain -o page.html` with the bundled models, on a letter and on a text as long as a novel."""

from benchmarks.harness import ROOT, WHOWROTE, corpus, print_table, run, scratch


def main() -> None:
    long, page = scratch() / "long.txt", scratch() / "page.html"
    long.write_bytes(b"\n".join(path.read_bytes() for path in sorted(corpus("british-fiction").glob("Dickens*"))))
    rows = []
    for text in (ROOT / "examples" / "letter.txt", long):
        done = run(*WHOWROTE, "explain", text, "-o", page, repeats=3, warm_up=True)
        words, size = len(text.read_bytes().split()), page.stat().st_size
        rows.append((f"{words:,}", f"{done.seconds:.1f}", f"{done.megabytes:.0f}", f"{size / 1000:.0f}"))
    print_table(("Words", "Seconds", "Peak MB", "Page kB"), rows)
