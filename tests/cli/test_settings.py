import pytest

from sweepmart.analysis import LoadOptions
from sweepmart.analysis.project.starter import _entries
from sweepmart.cli.settings import parameters_by_flag
from tests.helpers import write

LOAD = "load: {case: question, factor: system, score: marks, range: [0, 10]}\n"


def table(path, marks):
    rows = [f"{system},q{i},{marks + i % 2}\n" for system in "ab" for i in range(12)]
    return write(path, "system,question,marks\n" + "".join(rows))


def means(result):
    return [summary["mean"] for summary in result["condition_summaries"]]


@pytest.mark.slow
def test_it_is_found_upwards_printed_and_beaten_by_flags(cli, analyze, tmp_path, monkeypatch):
    write(tmp_path / "sweepmart.yml", LOAD + "analyze: {alpha: 0.01, per_judge: true}")
    monkeypatch.chdir(table(tmp_path / "deep/er/t.csv", 4).parent)
    assert "sweepmart.yml: --case=question --factor=system" in cli("analyze", "t.csv").err
    result = cli("export").json()
    assert (means(result), result["anova"]["alpha"], "per_judge" in result) == (pytest.approx([0.45] * 2), 0.01, True)
    result = analyze("t.csv", "--range", "0,5", "--alpha", 0.05, "--no-per-judge")
    assert (means(result), result["anova"]["alpha"], "per_judge" in result) == (pytest.approx([0.9] * 2), 0.05, False)


def test_it_is_not_looked_for_above_the_repository(cli, tmp_path, monkeypatch):
    write(tmp_path / "sweepmart.yml", "nonsense: 1")
    monkeypatch.chdir(write(tmp_path / "repo/.git", "").parent)
    cli("ingest", write(tmp_path / "repo/t.csv", "case,score\nx,1\ny,0\n"))


@pytest.mark.slow
def test_a_sweeps_own_settings_apply_by_name_and_never_rescore_what_is_stored(cli, store, tmp_path):
    own = "sweeps: {main: {load: {range: {marks: [0, 20]}}, gate: {allow-inconclusive: yes}}}"
    write(tmp_path / "sweepmart.yml", LOAD + own)
    for name in ("main", "other"):
        cli("ingest", table(tmp_path / "t.csv", 4), "--sweep", name)
    assert cli("check", "main", "t.csv", "--json").json()["pooled"][0]["after"] == pytest.approx(0.225)
    cli("check", "main", "t.csv", "--no-allow-inconclusive", expect=3)
    cli("check", "other", "t.csv", expect=3)
    stored = store.sweeps()
    write(tmp_path / "sweepmart.yml", LOAD.replace("10", "50"))
    cli("analyze", "--sweep", "main")
    cli("report", "main")
    assert "range 0 to 20 against 0 to 10" in cli("diff", "main", "other", expect=1).err
    assert store.sweeps() == stored


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("load: {scroe: x}", "load.scroe is no setting. Did you mean score?"),
        ("analyse: {alpha: 0.1}", "Did you mean analyze?"),
        ("sweeps: {n: {gate: {margn: 1}}}", "sweeps.n.gate.margn is no setting. Did you mean margin?"),
        ("load: {alpha: 0.1}", "Put it under `analyze:`"),
        ("analyze: {alpha: often}", "analyze.alpha: Input should be a valid number"),
        ("load: {case: [a, b]}", "load.case takes one value"),
        ("load: [case]", "load must be a mapping"),
    ],
)
def test_mistakes_are_named(refused, tmp_path, text, cause):
    write(tmp_path / "sweepmart.yml", text)
    assert cause in refused("analyze", table(tmp_path / "t.csv", 4))


def test_init_writes_what_was_found_and_guessed_and_never_replaces_a_file(cli, analyze, refused, tmp_path):
    rows = [f"{system},q{i},{top - i % 2}\n" for system, top in (("a", 9), ("b", 7)) for i in range(12)]
    path = write(tmp_path / "t.csv", "system,question,marks\n" + "".join(rows))
    assert "Guessed" in cli("init", path, "--only", "question!=q0").words
    written = (tmp_path / "sweepmart.yml").read_text()
    assert "# CHECK:" in written
    assert means(analyze(path)) == pytest.approx([(8 - 6 / 11) / 9, (6 - 6 / 11) / 9])  # on 1 to 10
    assert "exists already" in refused("init", path)
    assert (tmp_path / "sweepmart.yml").read_text() == written


@pytest.mark.parametrize("name", ["null", "007", "a: b # c", "[x]", "two\nlines"])
def test_init_keeps_a_columns_name_as_text(cli, analyze, tmp_path, name):
    path = write(tmp_path / "t.csv", f'model,case,"{name}"\na,c1,1\na,c2,0.5\nb,c1,0\nb,c2,0.2\n')
    cli("init", path)
    assert means(analyze(path)) == pytest.approx([0.75, 0.1])


def test_init_can_write_every_loading_flag():
    assert {entry.flag for entry in _entries(LoadOptions())} == set(parameters_by_flag("load"))
