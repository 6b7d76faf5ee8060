"""Real Weka, as a program to compare with."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
needs_weka = pytest.mark.skipif(not (JAR.exists() and shutil.which("java")), reason="needs Debian's weka package")


def weka(program, *arguments):
    """Its output. Weka exits with 0 even when it fails, so its messages are checked instead."""
    command = ["java", "-Xss64m", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", JAR, program, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "xception" not in done.stderr, done.stderr
    return done.stdout


def tree_lines(text):
    return re.search(r"-{18}\s*(.*Size of the tree : \t\d+)", text, re.DOTALL)[1].splitlines()


def j48_lines(path):
    return tree_lines(weka("weka.classifiers.trees.J48", "-t", path, "-no-cv"))
