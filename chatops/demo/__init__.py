"""`relay demo`: a small web shop, eight lanes, and the scripted agents and people who work on them."""
