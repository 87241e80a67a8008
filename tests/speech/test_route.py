from relay_events.speech import limits
from tests.support import boards
from tests.support.track import serve  # noqa: F401


def test_the_route_takes_a_recording_only_from_those_who_may_steer(project, serve, verbatim, monkeypatch):  # noqa: F811
    monkeypatch.setattr(limits, "LARGEST_BYTES", 5_000_000)
    site = serve(boards.shop(project).open())

    def send(person, audio):
        return site.visitor(person).send("POST", "/speech", audio, {"Origin": site.address})

    assert len(send("pm", b"a" * 4_500_000).body) > 4_500_000
    assert send("pm", iter([b"a" * 5_000_001])).code == "too_long"
    project.commit_settings(people={"bystander": {"roles": ["viewer"]}})
    assert send("bystander", b"Hello").code == "viewer"
    assert len(verbatim) == 1
