"""Run one benchmark: `python -m benchmarks TOPIC [its arguments]`. Without a topic, `peers`."""

import ast
import sys
from importlib import import_module
from pathlib import Path


def topics() -> dict[str, str]:
    """Each module that has a `main`, with the first line of its docstring."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        module = ast.parse(path.read_text(encoding="utf-8"))
        if any(getattr(node, "name", None) == "main" for node in module.body):
            found[path.stem] = (ast.get_docstring(module) or "").partition("\n")[0]
    return found


if __name__ == "__main__":
    topic = sys.argv.pop(1) if len(sys.argv) > 1 else "peers"
    if topic not in topics():
        print(__doc__, *(f"  {name:14}{about}" for name, about in topics().items()), sep="\n")
        sys.exit(0 if topic in ("-h", "--help") else 2)
    import_module(f"benchmarks.{topic}").main()
