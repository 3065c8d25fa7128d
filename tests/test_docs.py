import re
import shutil

import pytest
from conftest import DATA, ROOT, SMALL_FLAN

PAGES = [ROOT / "README.md", ROOT / "retrieval/README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.stem)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_python_examples_run(code, graph, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DATA, tmp_path / "work"))
    exec(code.replace("Pipeline.load()", f"Pipeline.load({SMALL_FLAN!r})"), {})


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []
