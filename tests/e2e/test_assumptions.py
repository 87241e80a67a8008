"""What agents chose without asking, and correcting it."""

from tests.support.project import PEOPLE

DAYS, MAIL = "Refunds are allowed for 30 days.", "No e-mail is sent."
CODE = "def refund_window_in_days():\n    return 30\n"


def test_an_assumption_is_shown_to_all_who_judge_and_is_corrected_before_or_after_landing(project):
    project.create({"CODEOWNERS": "/pay/ @acme/payments\n"}, people=PEOPLE)
    built = [{"write": {"pay/refund.py": CODE.replace("30", days)}, "assumptions": [MAIL]} for days in ("30", "14")]
    project.script("Refund", plan=[{"assumptions": [DAYS]}], build=built)
    project.run("Refunds", code=3)
    assert project.notes() == [f"Assumed (G1): {DAYS}", f"Assumed (G2): {MAIL}"]
    assert f"G1 (plan): {DAYS}" in project.requests("review")[0]["instructions"]
    assert f"Assumed without asking, G2: {MAIL}" in project.relay("show", "R1").out

    assert "as the requirement A1" in project.relay("correct", 1, "g1", "14 days", "--as", "payments").out
    assert project.refused("correct", 1, "G1", "7 days")["code"] == "already_corrected"
    assert "Choose from: G1, G2" in project.refused("correct", 1, "G3", "7 days")["message"]
    project.run(code=3)
    assert project.requests("build")[-1]["added"] == [f"14 days (in place of the assumption: {DAYS})"]
    assert "G1 (plan)" not in project.requests("review")[-1]["instructions"]
    project.relay("review", project.hand()[0]["id"], "--approve", "--as", "payments")
    project.run()

    assert project.json("correct", 1, "G2", "Send one", "--as", "pm")["follow_up"] == 2
    follow_up = project.lane(2)
    assert (follow_up["follows"], follow_up["author"]) == (1, "pm")
    assert "Send one" in follow_up["prompt"] and MAIL in follow_up["prompt"]
    told = " ".join(project.relay("why", "pay/refund.py:1").out.split())
    assert f"G1: {DAYS} (corrected by payments: 14 days)" in told
    assert f"G2: {MAIL} (corrected by pm in lane 2: Send one)" in told


def test_an_assumption_stands_again_when_its_correction_is_taken_back(project):
    project.create(auto_build=False).script("Refund", plan=[{"assumptions": [DAYS]}])
    project.run("Refunds", code=None)
    project.relay("correct", 1, "G1", "14 days")
    project.relay("tell", 1, "--back", "A1")
    assert project.lane()["assumptions"][0]["correction"] is None
    assert project.json("correct", 1, "G1", "7 days")["requirement"] == "A2"
