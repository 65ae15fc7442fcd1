"""The docs are run, so that they stay true."""

import itertools
import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import yaml

from tests.helpers import BIN, EXAMPLES, ROOT, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# A comment that gives a command, then a block with what it prints. A line of … stands for lines left out.
SHOWN_OUTPUT = re.compile(r"<!-- sweepmart (.*?) -->\n```text\n(.*?)```", re.DOTALL)
REFUSE_THE_FIRST_RESULTS = "#!/bin/sh\nif grep -q eval-results && [ ! -e refused ]; then touch refused; exit 1; fi\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "shown"), [pytest.param(*m, id=m[0]) for page in PAGES for m in SHOWN_OUTPUT.findall(page.read_text())]
)
def test_shown_output_is_real(cli, tmp_path, command, shown):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    *_, printed = [cli(*shlex.split(one), expect=None).out for one in command.split(" && sweepmart ")]
    assert shown.strip()
    assert [part for part in shown.split("…\n") if part not in printed] == []


@pytest.mark.slow
def test_the_warehouse_queries_return_rows(store):
    store.analyze(EXAMPLES / "bug-fixing", labels={"commit": "abc"})
    store.diff(EXAMPLES / "support-bot/before.csv", EXAMPLES / "support-bot/after.csv")
    assert [query for query in blocks("warehouse.md", "sql") if not store.sql(query).rows] == []


@pytest.mark.slow
def test_the_python_example_runs(store, capsys):
    exec("".join(blocks("python.md", "python")), {})
    assert "'condition': 'b'" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def shell(script, folder=None, **environment):
    environment = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", **environment}
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def succeed(script, folder=None, **environment):
    done = shell(script, folder, **environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_passes_actionlint(tmp_path):
    write(tmp_path / "evals.yml", blocks("ci.md", "yaml")[0])
    succeed("actionlint evals.yml")


def marks(fall, seed):
    """A table that is refused without flags: 60 tickets marked out of 10, of which the first two always get 10."""
    scores = np.linspace(6, 9, 60) - 10 * fall + np.random.default_rng(seed).normal(0, 0.3, 60)
    scores[:2] = 10
    suites = ["smoke"] * 2 + ["rest"] * 58
    rows = [f"bot,ticket-{number},{suites[number]},{score:.1f},0.01\n" for number, score in enumerate(scores)]
    return "system,ticket,suite,marks,cost\n" + "".join(rows)


class Job:
    """One run of the documented workflow, in a folder of its own. Only the actions, pip and `gh` are stood in for."""

    EVENT_TEST = re.compile(r"github\.event_name (==|!=) '(\w+)'")
    HAS_A_COMMENT = "${{ !cancelled() && hashFiles('comment.md') != '' }}"
    READ = "Refuse results that cannot be read"
    DBT = "Build and test the models"

    def __init__(self, origin, number, event, scores="", pin=None):
        workflow = yaml.safe_load(blocks("ci.md", "yaml")[0])
        self.steps = workflow["jobs"]["evals"]["steps"]
        self.origin = origin
        self.event = event
        self.folder = origin.parent / f"job-{number}"
        self.sha = succeed("git rev-parse main", origin)
        self.code = 0
        self.log = ""
        self.environment = {
            "PIN": pin or workflow["env"]["PIN"],
            "SCORES": scores,
            "SWEEPMART_WAREHOUSE": "sweepmart.duckdb",
            "CI": "true",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_SHA": self.sha,
            "GITHUB_RUN_ID": str(number),
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_STEP_SUMMARY": "summary.md",
        }
        self.folder.mkdir()

    def run(self, skip=(DBT,), pause_at=None):
        while self.steps and (pause_at is None or self.steps[0].get("name") != pause_at):
            step = self.steps.pop(0)
            if self.is_due(step) and step.get("name") not in ("Install", *skip):
                done = shell(self.script_of(step), self.folder, **self.environment)
                self.code = self.code or done.returncode
                self.log += done.stdout + done.stderr
        return self

    def is_due(self, step):
        if step.get("if") == self.HAS_A_COMMENT:
            return (self.folder / "comment.md").exists()
        if "if" not in step:
            return self.code == 0
        operator, event = self.EVENT_TEST.fullmatch(step["if"]).groups()
        return self.code == 0 and (event == self.event) == (operator == "==")

    def script_of(self, step):
        if "run" in step:
            return 'gh() { cp "$5" posted.md; }\n' + step["run"]
        if step["uses"].startswith("actions/checkout@"):
            inputs = {"ref": "main", "path": ".", **step["with"]}
            return f"git clone --quiet --depth 1 --branch {inputs['ref']} {self.origin.as_uri()} {inputs['path']}"
        return ""

    def outcomes(self):
        """Of each check, in the comment."""
        comment = (self.folder / "posted.md").read_text()
        assert comment == (self.folder / "summary.md").read_text()
        return re.findall(r"### Gate: (pass|fail|cannot tell)", comment)


class Project:
    """A repository set up as docs/ci.md says, with a bare one beside it as its origin."""

    def __init__(self, folder, settings):
        self.origin = folder / "origin.git"
        self.clone = folder / "clone"
        self.numbers = itertools.count(1)
        succeed("git init --bare origin.git && git init -b main clone", folder)
        succeed(f"git remote add origin {self.origin}", self.clone)
        succeed("git config user.name test && git config user.email test@example.invalid", self.clone)
        write(self.clone / "evaluate.sh", '#!/bin/sh\nmkdir "$1" && printf %s "$SCORES" > "$1/scores.csv"\n').chmod(
            0o755
        )
        policy = yaml.safe_load(blocks("ci.md", "yaml")[1])
        write(self.clone / "sweepmart.yml", yaml.safe_dump(settings | policy))
        succeed("git add . && " + blocks("ci.md", "sh")[0], self.clone)

    def push(self, fall=0):
        number = next(self.numbers)
        date = f"2026-03-31T18:{number:02}:00Z"
        succeed("git commit --allow-empty -m Change && git push origin main", self.clone, GIT_COMMITTER_DATE=date)
        return Job(self.origin, number, "push", marks(fall, seed=number))

    def run(self, event, fall=0, pin=None):
        number = next(self.numbers)
        return Job(self.origin, number, event, marks(fall, seed=number), pin).run()

    def stored_commits(self):
        return re.findall(r"commit-(\w+)", succeed("git ls-tree --name-only eval-results", self.origin))


@pytest.mark.slow
def test_the_workflow_keeps_every_push_and_stops_falls(cli, tmp_path):
    write(tmp_path / "sample.csv", marks(fall=0, seed=0))
    cli("ingest", "sample.csv", expect=1)
    cli("init", "sample.csv")
    project = Project(tmp_path, yaml.safe_load((tmp_path / "sweepmart.yml").read_text()))

    first = project.push().run(skip=())
    assert first.code == 0, first.log
    unchanged = project.run("pull_request")
    assert (unchanged.code, unchanged.outcomes()) == (0, ["pass", "pass"]), unchanged.log

    # Both have checked the branch out before either stores. The later push stores first, and is refused once.
    write(project.origin / "hooks/pre-receive", REFUSE_THE_FIRST_RESULTS).chmod(0o755)
    earlier, later = (project.push().run(skip=[Job.READ], pause_at="Store the results") for _ in range(2))
    assert (later.run().code, earlier.run().code) == (0, 0), later.log + earlier.log
    assert "hook declined" in later.log
    assert project.stored_commits() == [first.sha, earlier.sha, later.sha]

    bad = project.run("pull_request", fall=0.15)
    assert (bad.code, bad.outcomes()) == (4, ["fail"]), bad.log

    falls = [0] * 7 + [0.04, 0.08] + [0.12] * 6
    pushes = [project.push(fall).run(skip=[Job.READ, Job.DBT]) for fall in falls]
    slid = project.run("pull_request", fall=0.12)
    assert (slid.code, slid.outcomes()) == (4, ["pass", "fail"]), slid.log
    nightly = project.run("schedule")
    assert nightly.code == 4, nightly.log

    # Moving the pin accepts the fall.
    pin = pushes[-2].sha
    accepted = project.run("pull_request", fall=0.12, pin=pin)
    assert (accepted.code, accepted.outcomes()) == (0, ["pass", "pass"]), accepted.log

    mistyped = project.run("pull_request", pin="0000000")
    assert mistyped.code == 1 and "No run of 0000000 is stored" in mistyped.log


@pytest.mark.slow
def test_the_walkthrough_runs(store, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    done = shell("".join(blocks("walkthrough.md", "sh")))
    assert done.returncode == 0, done.stderr
    assert "Spend it on" in done.stdout and "Gate: pass" in done.stdout
    assert 'id="trend"' in (tmp_path / "build/report.html").read_text()
