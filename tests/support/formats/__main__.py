"""Records additions to the events and writes docs/events.md. It refuses a change that old logs cannot survive."""

import argparse
import sys

from relay_events.aggregates.catalogue import EVENTS
from tests.support.formats import archive, reference, shapes

parser = argparse.ArgumentParser(prog="python -m tests.support.formats", description=__doc__)
parser.add_argument("--log", action="store_true", help="also keep a new log, as written by this version")
parser.add_argument("--afresh", action="store_true", help="replace all that was recorded; never after a release")
options = parser.parse_args()

if not options.afresh and (breaks := shapes.breaks(shapes.read_record(), EVENTS)):
    sys.exit("\n".join([*breaks, "Raise the event's schema_version, and give it an upcaster."]))
shapes.write_record(shapes.shapes_of(EVENTS))
reference.PAGE.write_text(reference.reference(EVENTS))
if options.log or options.afresh:
    print(f"Kept {archive.keep_new_log(alone=options.afresh).name}.")
if missing := sorted(set(EVENTS) - archive.kept_types()):
    sys.exit(f"No kept log has {', '.join(missing)}. Make the sample cause that, then run this with --log.")
