"""Commands that change another project, by a qualified name."""

from tests.support import repos
from tests.support.project import ask, until
from tests.support.siblings import serve_together

READINGS = {"the cool one": {"reading": {"as": "option", "option": 2}}}


def test_words_work_by_hand_and_a_revert_reach_the_named_clone(make):
    web, api = make("web"), make("api")
    api.script("Fee", build=[ask("Which?", "Red", "Blue"), {}], readback=READINGS)
    api.run("Fee", code=3)
    serve_together(web, api)
    branch = web.json("take", "api#1")["branch"]
    api.git("switch", branch)
    repos.write(api.root, {"fee.txt": "2\n"})
    api.git("add", "fee.txt")
    assert web.refused("give", "api#1")["code"] == "uncommitted"
    api.git("commit", "-m", "Set the fee")
    api.git("switch", "main")
    web.relay("give", "api#1")
    assert "In api: D1: Blue" in web.relay("answer", "api#D1", "--say", "the cool one", "--yes").out
    api.run()
    assert api.landed("fee.txt") == "2"
    assert "In api: Added lane 2" in web.relay("revert", "api#1", "--reason", "Too much").out
    assert (api.lane(2)["prompt"][:13], web.states()) == ("Revert lane 1", [])


def test_a_project_that_was_added_on_nats_is_steered_with_no_clone_of_it(make, nats_url, tmp_path, monkeypatch):
    web, api = make("web", nats_url), make("api", nats_url, files={"CODEOWNERS": "/pay/ @acme/payments\n"})
    api.script("Fee", build=[ask("Which?", "Red", "Blue"), {"write": {"pay/fee.txt": "$ANSWER\n"}}], readback=READINGS)

    def waits(card):
        until(lambda: [each["id"] for each in web.json("hand", "--all", "--everywhere")] == [f"{api.name}#{card}"])

    with web.serving():
        web.relay("serve", "--add", api.root)
        api.relay("add", "Fee")
        monkeypatch.setenv("RELAY_HOME", str(tmp_path / "laptop"))
        waits("D1")
        assert "Read as option 2" in web.relay("answer", f"{api.name}#D1", "--say", "the cool one", "--yes").out
        waits("R1")
        web.git("config", "user.email", "payments@example.com")
        web.relay("review", f"{api.name}#R1", "--approve", "--lane", f"{api.name}#1")
        until(lambda: web.lane(f"{api.name}#1")["commit"])
        assert web.refused("revert", f"{api.name}#1", "--reason", "Too much")["code"] == "no_clone"
    assert (api.landed("pay/fee.txt"), web.states()) == ("Blue", [])
