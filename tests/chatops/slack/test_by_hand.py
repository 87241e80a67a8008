"""Taking, giving and reverting a lane from Slack."""

from tests.support import repos


def test_a_lane_is_taken_given_and_reverted_from_its_message_and_its_author_is_told(team):
    team.start(auto_plan=False).author.command("/relay add Charge cards")
    head = team.posted("Charge cards")
    team.payments.click(head, "Take it over")
    handed = team.told(team.payments, "git switch relay/1-charge-cards")
    team.project.git("worktree", "add", "-q", folder := team.project.root.with_name("mine"), "relay/1-charge-cards")
    repos.commit(folder, {"pay.txt": "charged\n"})
    team.payments.click(handed, "Give back")
    team.shows(head, "Landed as")
    assert team.project.requests("build") == []

    team.dialog(team.lead, head, "Revert…", "No later lane built on lane 1")
    team.lead.submit({"Why?": "It charges twice"})
    team.told(team.author, "lead reverted it, in lane 2: It charges twice")
    team.shows(head, "Reverted.")
