import csv
import gzip
import json
import resource
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from files import COMMAND, numbered, read_rows, write, write_rows
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from servers import error, obedient

RIVER = "The [entity] flows, slowly, into the sea."
INPUTS = {
    "a.jsonl": f'\ufeff{{"id": "007", "Sentence": "{RIVER}"}}\r\n\r\n',
    "a.json": f'\ufeff[\n {{"id": "007", "text": "{RIVER}"}}\n]',
    "lines.json": f'{{"id": "007", "text": "{RIVER}"}}\n',
    "a.csv": f'id,sentence\n007,"{RIVER}"\n',
    "semi.CSV": f"\ufeffMy export;\r\n;\r\nid;TEXT\r\n007;{RIVER}\r\n;\r\n",
    "typed.csv": f'id, text\n007, "{RIVER}"\n',
    "a.tsv": f'id\ttext\n007\t"Look," {RIVER}\n',
    "wrapped.csv": f'id,"My\nnotes",text\n007,,"{RIVER}"\n',
    "titled.csv": f'Text\n\nid,"Name, full",text\n007,,"{RIVER}"\n',
    "unnamed": f"id\ttext\n007\t{RIVER}\n",
    "hide.csv": "id,text,entity\n007,The Ouse flows into the sea,Ouse\n",
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("name", INPUTS)
def test_input_formats(cli, name, zipped):
    data = INPUTS[name].encode()
    path = Path(name + ".gz" * zipped)
    path.write_bytes(gzip.compress(data) if zipped else data)
    assert cli("batch", path, "-o", "out.jsonl").code == 0
    assert [(row["id"], row["concept"]) for row in read_rows("out.jsonl")] == [("007", "river")]


def test_plain_lines_from_standard_input():
    lines = f"{RIVER}\n\n[entity] sang\n".encode()
    ran = subprocess.run([*COMMAND, "batch", "-", "-o", "-"], input=lines, capture_output=True)
    assert [json.loads(line)["text"] for line in ran.stdout.splitlines()] == [
        RIVER,
        "[entity] sang",
    ]


CELLS = st.text(st.characters(codec="utf-8", exclude_characters="=+-@\t\r\0"), max_size=12)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_other_columns_pass_through(cli, pairs, separator):
    rows = [[a, RIVER, b] for a, b in pairs]
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([["a", "text", "b"], *rows])
    cli("batch", "in.csv", "-o", "out.csv", "--restart")
    with open("out.csv", newline="", encoding="utf-8") as file:
        assert [row[:3] for row in csv.reader(file)][1:] == rows


def test_bad_rows_get_an_error_and_the_rest_go_on(cli):
    lines = [
        '{"text": "no slot"}',
        "{broken",
        '{"text": 5}',
        "[" * 5000,
        f'{{"text": "{RIVER}", "n": 1.10}}',
    ]
    assert cli("batch", write("in.jsonl", "\n".join(lines)), "-o", "out.jsonl").code == 1
    assert [row["concept"] for row in read_rows("out.jsonl")] == [None] * 4 + ["river"]
    assert '"n": 1.10,' in Path("out.jsonl").read_text()
    assert cli("batch", "in.jsonl", "-o", "out.jsonl").code == 1


@pytest.mark.parametrize(
    ("name", "head", "texts"),
    [
        ("in.txt", "", ["█ sang", "█ sent a photo, text, and video.", "█ left"]),
        ("in.csv", "text\n", ['"Hello", said █', "█ sang,"]),
        ("in.tsv", "text\tid\n", ['" Heroes by █\t1', "█ sang\t2", '█ left . "\t3']),
    ],
)
def test_prose_is_not_taken_for_structure(cli, name, head, texts):
    cli("batch", write(name, head + "\n".join(texts)), "-o", "o.jsonl", "--slot", "█")
    assert [row["text"] for row in read_rows("o.jsonl")] == [text.split("\t")[0] for text in texts]


def test_a_stray_quote_swallows_no_rows(cli):
    cli(
        "batch",
        write("in.csv", 'id,text\n1,"[entity] sang\n2,[entity] won\n3,a,[entity]\n'),
        "-o",
        "o.jsonl",
    )
    assert [(row["id"], bool(row["error"])) for row in read_rows("o.jsonl")] == [
        ("1", False),
        ("2", False),
        ("3", True),
    ]


@pytest.mark.parametrize(
    ("data", "cause"), [(b"id,body\n1,x\n", "--column"), ("text\né".encode("utf-16"), "UTF-8")]
)
def test_an_unusable_file_names_the_cause(cli, data, cause):
    Path("in.csv").write_bytes(data)
    ran = cli("batch", "in.csv", "-o", "out.csv")
    assert (ran.code, cause in ran.err, Path("out.csv").exists()) == (2, True, False)


def test_clashes_take_a_prefix_and_formulas_stay_text(cli):
    rows = [
        {"body": RIVER, "n": -5},
        {"body": RIVER, "Concept": "=1+1", "conceptagent_concept": "x"},
    ]
    cli("batch", write_rows("in.jsonl", rows), "-o", "out.csv", "--column", "body")
    first, second = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert (first["n"], second["Concept"], second["conceptagent_concept"]) == ("-5", "'=1+1", "x")
    assert second["conceptagent_conceptagent_concept"] == "river"


@pytest.fixture
def job(llm):
    return ["batch", write_rows("in.jsonl", numbered(30)), "--method", "cot", *llm, "-o"]


def ids(name):
    text = Path(name).read_text()
    rows = csv.DictReader(text.splitlines()) if name.endswith("csv") else read_rows(name)
    return [int(row["id"]) for row in rows]


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
def test_a_spent_budget_or_quota_resumes(cli, chat, job, out):
    ran = cli(*job, out, "--max-calls", 10)
    assert (ran.code, len(chat.requests)) == (3, 10)
    assert "goes on" in ran.err
    chat.script = [{"concept": "band"}] * 5 + [error(429, "x", "insufficient_quota")]
    assert cli(*job, out, "--concurrency", 1).code == 3
    chat.script = None
    assert cli(*job, out).code == 0
    assert (ids(out), len(chat.requests)) == (list(range(30)), 31)


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes(cli, chat, job, sent):
    midway = threading.Event()

    def policy(asked):
        if len(chat.requests) == 20:
            midway.set()
            process.wait(20)
        return obedient(asked)

    chat.policy, chat.delay = policy, 0.04
    process = subprocess.Popen(
        [*COMMAND, *job, "out.jsonl", "--concurrency", "1"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert midway.wait(60)
    process.send_signal(sent)
    assert process.wait(20) in (-signal.SIGKILL, 130)
    with open("out.jsonl", "a") as file:
        file.write('{"id": 99, "sen')
    assert cli(*job, "out.jsonl").code == 0
    assert (ids("out.jsonl"), len(chat.requests)) == (list(range(30)), 31)


def test_rows_lost_to_an_outage_are_tried_again(cli, chat, job):
    chat.policy = lambda asked: obedient(asked) if len(chat.requests) < 4 else error(503, "down")
    assert (cli(*job, "out.jsonl", "--concurrency", 1).code, ids("out.jsonl")) == (3, [0, 1, 2])
    chat.policy = obedient
    assert cli(*job, "out.jsonl").code == 0


def test_a_full_disk_resumes(cli):
    args = ["batch", write_rows("in.jsonl", numbered(200)), "-o", "out.jsonl"]

    def shrink():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    ran = subprocess.run([*COMMAND, *args], preexec_fn=shrink, capture_output=True, text=True)
    assert (ran.returncode, "cannot write" in ran.stderr) == (3, True)
    assert (cli(*args).code, ids("out.jsonl")) == (0, list(range(200)))


def test_other_inputs_and_settings_are_not_mixed_in(cli):
    args = ["batch", write_rows("in.jsonl", numbered(3)), "-o", "out.jsonl"]
    cli(*args)
    assert "another labels" in cli(*args, "--labels", write("l.txt", "a\nb")).err
    write_rows("in.jsonl", numbered(4))
    assert "another input" in cli(*args).err
    assert ids("out.jsonl") == [0, 1, 2]
    assert (cli(*args, "--restart").code, ids("out.jsonl")) == (0, [0, 1, 2, 3])


def test_a_file_of_the_users_is_never_overwritten(cli):
    args = ["batch", write_rows("in.jsonl", numbered(3)), "--restart", "-o"]
    assert cli(*args, "in.jsonl").code == 2
    cli(*args, "out.jsonl")
    assert cli("batch", "out.jsonl", "-o", "out.jsonl", "--restart").code == 2
    write("out.jsonl", "my notes")
    assert cli(*args, "out.jsonl").code == 2
    assert (Path("out.jsonl").read_text(), read_rows("in.jsonl")) == ("my notes", numbered(3))


def test_a_file_put_in_place_of_a_failed_runs_is_kept(cli, chat, job):
    chat.script = []
    assert cli(*job, "out.jsonl").code == 3
    write("out.jsonl", "my notes")
    assert (cli(*job, "out.jsonl").code, Path("out.jsonl").read_text()) == (2, "my notes")


def test_a_large_remote_run_needs_a_budget_or_a_yes(cli):
    ran = cli(
        "batch",
        write_rows("in.jsonl", numbered(1001)),
        "-o",
        "o.csv",
        "--model",
        "openai:m",
        "--method",
        "cot",
    )
    assert (ran.code, "--max-calls" in ran.err) == (2, True)
