"""Whether a run that met a failure went on to its end. If not, an old failure may hide any number of new ones."""

import re

from relay_events.checks.suite.command import RUNNER, CommandLine, Part
from relay_events.checks.suite.run import SuiteRun

_SAYS_SO = re.compile(
    r"^!+ (?:Interrupted|stopping after \d+ fail|\S*Exit: |KeyboardInterrupt|xdist\.\S*Interrupted)[^!]*|"
    r"^INTERNALERROR|^\s*Bail out!|^panic: |COMPILATION ERROR|could not compile|errors? occurred outside of examples|"
    r"ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|\.\. SKIPPED$",
    re.MULTILINE,
)
_OPTION = re.compile(
    r"(?<![\w-])(?:--?fail-?fast|--bail|--stop-on-(?:failure|error|defect))(?![\w-]|[= ](?:0|false)\b)|"
    r"\b(?:unittest|mocha|jest)\b[^\n;&|]* -[fb]\b|\bbail\W{0,3}[:=]\s*(?:true|[1-9])|\bfail_fast\s*=\s*true|"
    r"\bstopOn(?:Failure|Error|Defect)=.true|\bskipAfterFailureCount\b"
)
_SETTINGS = {
    "jest": ("package.json", "jest.config.js", "jest.config.ts", "jest.config.json", "jest.config.mjs"),
    "vitest": ("vitest.config.ts", "vitest.config.js", "vitest.config.mts", "vite.config.ts", "vite.config.js"),
    "mocha": (".mocharc.json", ".mocharc.js", ".mocharc.cjs", ".mocharc.yml", ".mocharc.yaml", "package.json"),
    "rspec": (".rspec", "spec/spec_helper.rb"),
    "phpunit": ("phpunit.xml", "phpunit.xml.dist"),
}
_ASIDE = re.compile(r'^\s*(?:#|//).*|"scripts":\s*\{(?:[^}"]|"(?:\\.|[^"\\])*")*', re.MULTILINE)
_TESTS = re.compile(rf"{RUNNER.pattern}|\b(?:npm|pnpm|yarn|make|just)\b.*\b(?:test|check)|(?:test|check)\S*-recipe")
_CHORE = re.compile(
    r"[\s(@-]*(?:(?:echo|printf|exit|rm|cp|mv|cat|cd|true|mkdir|touch|coverage|codecov|coveralls|fi|done|esac)\b|"
    r".*\b(?:coverage (?:report|xml|html)|(?:nyc|c8) report)|[:#})]|$)"
)


def stopped_early(run: SuiteRun, command: CommandLine) -> str | None:
    """What shows that the run stopped at a failure, or may have, to finish a sentence."""
    said = _SAYS_SO.search(run.output)
    if said and not ("stopping after" in said[0] and "[100%]" in run.output):
        return f"it says `{said[0].strip('! .')}`"
    if "to rerun pass `" in run.output and not re.search(r"\d+ targets? failed", run.output):
        return "cargo lacks `--no-fail-fast`"
    texts = [part.text for part in command.parts]
    settings = [path for runner, paths in _SETTINGS.items() if any(runner in text for text in texts) for path in paths]
    for text in (*texts, *(_ASIDE.sub("", command.text_of(path)) for path in settings)):
        if option := _OPTION.search(text):
            return f"it runs with `{option[0]}`"
    if step := next(filter(None, map(_step_left_out, command.parts)), None):
        return f"a failure keeps `{step}` from running"
    is_known = run.printed is not None or any(map(RUNNER.search, texts))
    if not is_known and len(run.failures) == 1 and run.results[-1].outcome == "failed":
        return "nothing ran after it"
    return None


def _step_left_out(part: Part) -> str | None:
    """A step that runs only if tests before it pass."""
    text = re.sub(r"(?m)^\s*#.*|\\\n", "", part.text)
    strict = bool(re.search(r"\bset -\w*e|\berrexit|^#!\S+ -\w*e", part.text))
    loop = re.search(r"\bdo\b(.*?)\bdone\b", text, re.DOTALL)
    if (
        loop
        and _TESTS.search(loop[1])
        and (re.search(r"\b(?:exit|break)\b", loop[1]) or (strict and "||" not in loop[1]))
    ):
        return "the rest of its loop"
    text = re.sub(r"\|\|\s*exit[^\n;]*[\n;]", "&&", text)
    for chain in [text] if strict else re.split(r"[;\n]", text):
        steps = re.split(r"&&|[;\n]", chain)
        first = next((n for n, step in enumerate(steps) if _runs_tests(step)), len(steps))
        if later := next((step for step in steps[first + 1 :] if not _CHORE.match(step)), None):
            return later.strip().removesuffix("-recipe")[:80]
    return None


def _runs_tests(step: str) -> bool:
    return bool(_TESTS.search(step)) and not re.search(r"\|\||\binstall\b", step) and not _CHORE.match(step)
