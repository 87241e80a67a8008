"""A line that a landing added is that lane's, however like the lines around it."""

from relay_events.git import history


def case(name, statuses, *, timed=False):
    checks = "".join(
        f'\texpectStatus(t, client.Get("/orders"), {status})\n' + timed * f"\texpectCalls(t, server, {calls})\n"
        for calls, status in enumerate(statuses, 1)
    )
    return f"func Test{name}(t *testing.T) {{\n\tserver, client := startServer(t)\n{checks}}}\n\n"


OK, LIMITED = [200, 200, 200], [200, 200, 429]


def test_new_lines_among_reordered_like_ones(project):
    base = project.commit({"api_test.go": case("Open", OK) + case("Limit", LIMITED) + case("Closed", [503, 503])})
    after = case("Closed", LIMITED, timed=True) + case("Open", OK) + case("Counted", OK, timed=True)
    project.land({"api_test.go": after})
    assert [line.origin.lane for line in project.trace("api_test.go") if "expectCalls" in line.text] == [1] * 6
    project.squash(base)
    assert [line.origin.lane for line in project.trace("api_test.go") if "expectCalls" in line.text] == [1] * 6


def test_like_entries_keep_their_lanes_when_another_lane_edits_them_all(project):
    def lock(extra):
        entry = (
            '[[package]]\nname = "{0}"\nsource = {{ registry = "the-main-index" }}\nwheels = [\n    "{0}{1}",\n]\n\n'
        )
        return "".join(entry.format(name, extra) for name in ("alpha", "beta", "gamma", "delta"))

    project.land({"deps.lock": lock(".whl")})
    project.land({"deps.lock": lock("-any.whl")})
    assert project.owners("deps.lock") == "111121" * 4


def test_a_line_that_the_lane_also_removed_elsewhere(project):
    def handler(name, body):
        return f"function {name}(request) {{\n  {body};\n  return response.end();\n}}\n\n"

    kept = handler("listOrders", ";\n  ".join(f"sendPage(request, orders, {page})" for page in range(5)))
    project.commit({"routes.js": handler("dropOrder", "orders.delete(request.id)") + kept})
    project.land({"routes.js": kept + handler("showBasket", "render(request.session.basket)")})
    assert project.owners("routes.js") == "." * 8 + "1111"


def test_an_idiom_that_goes_from_one_file_and_is_written_in_another(project):
    def timed(name, action):
        return f"function {name}() {{\n  const startedAt = performance.now();\n  {action}(startedAt);\n}}\n\n"

    kept = timed("load", "readSettings") + timed("save", "writeSettings")
    project.land({"old.js": kept + timed("drop", "removeSettings")})
    project.land({"old.js": kept, "new.js": timed("render", "paintScreen")})
    assert project.owners("new.js") == "2222"


def test_a_line_that_two_unrelated_paragraphs_share_is_the_lanes_and_after_a_persons_commit_nobodys(project):
    def job(name, *steps):
        return f"{name}:\n  runs-on: ubuntu-latest-large\n" + "".join(f"  run-{n}: {s}\n" for n, s in enumerate(steps))

    lint = job("lint", "pip install black isort", "black --check --diff source", "isort --check-only source")
    release = job("release", "python -m build --sdist", "twine upload --repository main", "git push --follow-tags")
    project.land({"lint.yml": lint})
    project.land({"lint.yml": None, "release.yml": release})
    assert project.owners("release.yml") == "22222"
    project.commit({"lint.yml": lint, "release.yml": None})
    assert (project.trace("lint.yml")[1].sure, project.owners("lint.yml")[1]) == (False, ".")


def test_a_body_outlasts_a_change_of_its_functions_parameters(project):
    project.land({"queue.py": "def reset(self, base=Base.reset):\n    base(self)\n    self.waiting.clear()\n"})
    project.land({"queue.py": "def reset(self):\n    Base.reset(self)\n    self.waiting.clear()\n"})
    assert project.owners("queue.py") == "221"


def test_the_lines_that_git_keeps_whatever_its_settings(project):
    for name, value in (("algorithm", "patience"), ("interHunkContext", "9"), ("external", "false")):
        project.git("config", f"diff.{name}", value)
    old, new = (
        project.git("hash-object", "-w", "--stdin", stdin=text) for text in (b"a\nb\nc\nd\ne", b"x\na\nc\ny\nz\ne")
    )
    assert history.kept_lines(project.git, old, new, 6) == {1: 0, 2: 2, 5: 4}


def test_blank_lines_left_of_a_file_that_was_too_large_to_read(project):
    project.commit({"rows.csv": "first row\n\n" + "row\n" * 100_000})
    project.land({"rows.csv": "first row\n\nrow\n"})
    assert [line.origin for line in project.trace("rows.csv")] == [None] * 3
