"""The story of a line, in brief."""

from chatops.phrases import LINKS, requirement_link
from chatops.slack.blocks import layout
from chatops.slack.blocks.markup import Json, Markup, bold, join, link
from chatops.slack.views import lanes, parts
from chatops.slack.views.parts import Blocks


def blocks(line: Json) -> Blocks:
    source = layout.preformatted(line["text"])
    if not line["lane"]:
        author = f"Relay did not write this line. Git gives {line['author']} as its author."
        return [source, layout.paragraph(line["note"] or author)]
    prompt, checks = line["prompt"], line["checks"]
    passed = sum(check["result"] == "passed" for check in checks)
    approvals = [f"{approval['by']} approved it in {approval['id']}" for approval in line["approvals"]]
    added = [
        f"{parts.line(each['text'], 600)} ({requirement_link(each)})" for each in line["requirements"] if each["id"]
    ]
    landed = f"Landed in {line['commit'][:10]}" if line["commit"] else ""
    return [
        source,
        *(block for whole in line["split_from"] for block in _whole(whole)),
        layout.section(bold(f"Lane {line['lane']}") + f", for {prompt['by']}:"),
        layout.quote(parts.line(prompt["text"], 600)),
        layout.context(f"{', '.join(line['step']['by'])} wrote it by hand.") if line["origin"] == "person" else None,
        layout.context(link(prompt["ticket"]["url"], "Open its ticket")) if prompt["ticket"] else None,
        layout.context(f"Later reverted. {parts.line(line['reverted']['reason'], 600)}") if line["reverted"] else None,
        layout.bullets(added),
        layout.bullets(map(_decision, line["decisions"])) if line["decisions"] else layout.context("Nobody was asked."),
        *lanes.assumptions(line["lane"], line["assumptions"]),
        layout.context(join([f"{passed} of the lane's {len(checks)} checks passed", *approvals, landed], " · ")),
    ]


def _whole(whole: Json) -> Blocks:
    accepted = f", which {whole['decision']['by']} agreed to split in {whole['decision']['id']}:"
    return [
        layout.section(bold(f"Lane {whole['lane']}") + accepted),
        layout.quote(parts.line(whole["prompt"]["text"], 600)),
        *lanes.assumptions(whole["lane"], whole["assumptions"]),
    ]


def _decision(decision: Json) -> Markup:
    answered = f"\n{decision['by']} answered, via {decision['via']}: "
    source = f"\nEvent {decision['position']}; {LINKS[decision['link']]}."
    return bold(f"{decision['id']} ") + str(decision["question"]) + answered + bold(decision["answer"]) + source
