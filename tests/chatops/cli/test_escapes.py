from tests.support.project import ask


def test_escapes_are_told_apart_by_who_was_asked_and_whether_they_can_be_undone(project):
    project.create()
    project.script("Quiet", build=[{"write": {"quiet.py": "retry_limit = float('inf')\n"}}])
    project.script("Asked", build=[ask("Which?", "Red", "Blue"), {"write": {"asked.py": "colour = '$ANSWER'\n"}}])
    project.script("Drop", build=[{"write": {"db/1.sql": "DROP TABLE carts;\n"}}])
    project.run("Quiet", "Asked", "Drop", code=3)
    for card in project.hand():
        project.relay("answer", card["id"], 1, "--confirm", "carts")
    project.run()

    def report(place, *options):
        found = project.json("escape", place, "It is wrong", *options)
        return found["id"], found["lane"], found["counts_as"]

    assert report("quiet.py:1") == report("quiet.py:1") == ("E1", 1, "escaped")
    assert report("asked.py:1") == ("E2", 2, "asked")
    assert report("asked.py:1", "--irreversible") == ("E3", 2, "irreversible")
    assert report("db/1.sql:1", "--irreversible") == ("E4", 3, "confirmed")
    assert report("README.md:1") == ("E5", None, "not_relays")
    for place in ("quiet.py", "quiet.py:0", "quiet.py:9", "absent.py:1", "../x:1"):
        assert project.refused("escape", place, "It is wrong")
    assert project.refused("escape", "quiet.py:1", " ")["code"] == "empty_text"

    measures = project.json("metrics")
    assert (measures["escapes"]["value"], measures["irreversible_escapes"]["value"]) == (1, 1)
    assert measures["escapes"]["counts"] == {"landed": 3, "asked": 1, "not_relays": 1}
    assert measures["irreversible_escapes"]["counts"]["confirmed"] == 1
    assert any("found a problem that landed, at quiet.py:1" in note for note in project.notes())
