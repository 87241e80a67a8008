"""Refuses a model's report that has the right form and nothing behind it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from relay_events.agents.protocol import InvalidReport, Report
from relay_events.agents.schema import report_schema
from relay_events.aggregates.terms import AgentStage

_FIELDS = "|".join(Report.model_fields)
_FIELD_IN_TEXT = re.compile(
    rf"""<parameter name=["']?(?:{_FIELDS})\b|<(?:findings|irreversible)>|"(?:findings|irreversible)"\s*:\s*\["""
)


def refuse_hollow(
    report: Report, given: str | bytes | Mapping[str, Any], stage: AgentStage, *, used_a_tool: bool, is_progress: bool
) -> None:
    """Check a valid report, and the text or fields that it was `given` as."""
    fields = json.loads(given) if isinstance(given, str | bytes) else given
    if is_progress:
        raise InvalidReport("your turn ended on a progress message. Finish the work, then give the report")
    if missing := [name for name in report_schema(stage)["required"] if name not in fields]:
        raise InvalidReport(f"the report needs {' and '.join(missing)}, as [] if there is nothing to say")
    if _FIELD_IN_TEXT.search(report.summary):
        raise InvalidReport("summary holds other fields of the report, which would be lost. Give each as its own field")
    if stage in ("test", "review") and report.verdict == "pass" and not used_a_tool:
        raise InvalidReport("you passed the work without using a tool. Open the changed files or run something first")
