"""Runs the tests, and can write each one's result as JUnit XML."""

import argparse
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement


def names(suite: unittest.TestSuite) -> Iterator[str]:
    for test in suite:
        yield from names(test) if isinstance(test, unittest.TestSuite) else [test.id()]


def junit(tests: list[str], result: unittest.TestResult) -> Element:
    marks = {test.id(): ("failure", trace) for test, trace in (*result.failures, *result.errors)}
    marks |= {test.id(): ("skipped", reason) for test, reason in result.skipped}
    report = Element("testsuite", name="shop")
    for test in tests:
        group, _, name = test.rpartition(".")
        case = SubElement(report, "testcase", classname=group.rpartition(".")[2], name=name)
        if test in marks:
            SubElement(case, marks[test][0]).text = marks[test][1]
    return report


def main() -> int:
    parser = argparse.ArgumentParser("sh dev test", description=__doc__)
    parser.add_argument("module", nargs="?", default="test_*")
    parser.add_argument("--junit", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    suite = unittest.defaultTestLoader.discover("tests", f"{arguments.module}.py")
    tests = list(names(suite))
    result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)
    if arguments.junit:
        ElementTree(junit(tests, result)).write(arguments.junit / "shop.xml", encoding="utf-8")
    return 0 if tests and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
