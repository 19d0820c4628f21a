"""A learner's day in real JupyterLab, in a narrow dark window and a wide light one."""

import json

import pytest
from courses import BIN, REGRESSION, solved
from jupyter import browser_page, server
from lessons import LESSONS, ROOT
from playwright.sync_api import expect

from course_utils.notebook.cells import read_cells

pytestmark = pytest.mark.slow
expect.set_options(timeout=90_000)
FILE = f"{REGRESSION}/{REGRESSION}.ipynb"
PANEL = ".jp-NotebookPanel:visible"
TOO_WIDE = """panel => [...panel.querySelectorAll("mjx-math, mjx-labels, .course-card, img, table")]
    .filter(e => e.getBoundingClientRect().right > e.closest(".jp-Cell")?.getBoundingClientRect().right)
    .map(e => (e.closest("mjx-container") ?? e).textContent.slice(0, 40))"""
TERMINAL = """([address, line]) => new Promise(done => {
    const socket = new WebSocket(address);
    let text = "";
    socket.onopen = () => socket.send(JSON.stringify(["stdin", line]));
    socket.onmessage = event => /exit \\d/.test(text += JSON.parse(event.data)[1]) && done(text);
})"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        with server(home, BIN / "course", "lab") as address:
            yield home / "my-course", address


def visit(page, address, path, theme="Light"):
    page.request.get(address("lab"))  # signs in
    settings = {
        "notebook-extension:tracker": {"windowingMode": "none"},  # so that every cell is drawn
        "apputils-extension:themes": {"theme": f"JupyterLab {theme}"},
    }
    for plugin, values in settings.items():
        page.request.put(address(f"lab/api/settings/@jupyterlab/{plugin}"), data={"raw": json.dumps(values)})
    page.goto(address(f"lab/tree/{path}") + "&reset")
    expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")


def cell_with(page, text):
    return page.locator(f"{PANEL} .jp-CodeCell", has=page.locator(".cm-content", has_text=text)).first


def shut_down_kernels(page, address):
    for session in page.request.get(address("api/sessions")).json():
        page.request.delete(address(f"api/sessions/{session['id']}"))


@pytest.mark.parametrize(("width", "theme"), [(720, "Dark"), (1440, "Light")])
def test_coming_back_takes_one_click(lab, width, theme):
    folder, address = lab
    notebook = solved(REGRESSION)
    keep = ("imports", "show_data", "train", "slider")
    notebook["cells"] = [c for c in notebook["cells"] if c["id"] in keep or "nbgrader" in c["metadata"]]
    (folder / FILE).write_text(json.dumps(notebook))
    with browser_page(viewport={"width": width, "height": 900}) as page:
        visit(page, address, FILE, theme)
        slider = cell_with(page, "slide_learning_rate(scaled")
        slider.locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        expect(slider.locator(".course-card")).to_contain_text("has not run since the kernel started")
        slider.get_by_role("button", name="Run the cells down to here").click()
        picture = slider.locator(".jupyter-widgets img")
        expect(picture).to_be_visible()
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
        assert page.locator(PANEL).evaluate(TOO_WIDE) == []

        with page.expect_response(lambda response: response.request.method == "PUT" and FILE in response.url):
            page.keyboard.press("Control+s")
        visit(page, address, FILE, theme)
        before = picture.get_attribute("src")
        slider.locator(".noUi-handle").press("ArrowRight")
        expect(picture).not_to_have_attribute("src", before)
        shut_down_kernels(page, address)


def test_every_equation_and_the_start_page_fit_a_narrow_window(lab):
    folder, address = lab
    cells = [
        cell
        for name in LESSONS
        for cell in read_cells((ROOT / "release" / name / f"{name}.ipynb").read_bytes())
    ]
    equations = [f"$${text}$$" for c in cells if c.kind == "markdown" for text in c.source.split("$$")[1::2]]
    notebook = json.loads((folder / "Start.ipynb").read_text())
    notebook["cells"][0]["source"] = "\n\n".join(equations)
    (folder / "equations.ipynb").write_text(json.dumps(notebook))
    with browser_page(viewport={"width": 720, "height": 900}) as page:
        visit(page, address, "equations.ipynb")
        expect(page.locator(f"{PANEL} mjx-container")).to_have_count(len(equations))
        assert page.locator("mjx-merror").count() == 0
        assert page.locator(PANEL).evaluate(TOO_WIDE) == []
        shut_down_kernels(page, address)


def test_validate_the_terminal_and_the_menus(lab):
    folder, address = lab
    notebook = solved(REGRESSION, other_units="YOUR ANSWER HERE")
    notebook["cells"] = [c for c in notebook["cells"] if c["id"] == "imports" or "nbgrader" in c["metadata"]]
    notebook["cells"].append(notebook["cells"][1] | {"id": "pasted"})
    (folder / FILE).write_text(json.dumps(notebook))
    with browser_page(viewport={"width": 1440, "height": 900}) as page:
        visit(page, address, FILE)
        page.get_by_text("Validate", exact=True).click()
        expect(page.locator(".jp-Dialog")).to_contain_text("Written question 2")
        assert "check(" not in page.locator(".jp-Dialog").inner_text()
        page.keyboard.press("Escape")
        assert "Nbgrader" not in page.locator("#jp-MainMenu").inner_text()
        assert page.locator(".Toastify__toast").count() == 0
        expect(page.locator(".jp-BreadCrumbs")).to_contain_text(REGRESSION)

        def in_terminal(command):
            name = page.request.post(address("api/terminals")).json()["name"]
            socket = address(f"terminals/websocket/{name}").replace("http", "ws", 1)
            return page.evaluate(TERMINAL, [socket, f"{command}; echo exit $?\r"])

        assert "Close and Shut Down Notebook" in in_terminal("course lab --fresh 01")
        assert not list(folder.glob("*/*-old-*"))
        shut_down_kernels(page, address)
        said = in_terminal("course lab --fresh 01")
        assert "Your earlier work is kept" in said
        assert "JupyterLab is running at" in said
