"""A real server in a process of its own, on a free port of this machine."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_server(*arguments, **process_options):
    """Yields the process and its URL. The process is killed at the end."""
    command = [sys.executable, "-m", "whowrote", "serve", "--port", "0", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes, **process_options) as process:
        try:
            said = ""
            while not (found := re.search(r"Serving on (\S+)", said)):
                said += (line := process.stdout.readline())
                assert line, f"The server stopped:\n{said}"
            yield process, found[1]
        finally:
            process.kill()
