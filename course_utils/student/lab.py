"""Starting a learner's JupyterLab, and asking one that is running what it has open."""

import json
import os
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from course_utils.student.workspace import START

_SETTINGS = Path(__file__).with_name("jupyter")


@dataclass(frozen=True)
class Server:
    root: Path
    port: int
    start_page: str
    open_notebooks: frozenset[Path]  # those with a kernel, which outlives a closed tab


def servers_of(folder: Path) -> list[Server]:
    """This user's running Jupyter servers that can see `folder`."""
    from jupyter_server.serverapp import list_running_servers

    servers = []
    for details in list_running_servers():
        root, url, token = Path(details["root_dir"]).resolve(), details["url"], details["token"]
        if folder.is_relative_to(root):
            request = Request(f"{url}api/sessions", headers={"Authorization": f"token {token}"})
            try:
                with build_opener(ProxyHandler({})).open(request, timeout=5) as response:
                    notebooks = frozenset(root / session["path"] for session in json.load(response))
            except (OSError, ValueError):
                continue
            servers.append(Server(root, details["port"], f"{url}lab/tree/{START}?token={token}", notebooks))
    return servers


def open_lab(folder: Path, in_browser: bool, port: int | None) -> None:
    os.chdir(folder)
    _put_first("PATH", sysconfig.get_path("scripts"), str(Path(sys.executable).parent))
    _put_first("JUPYTER_CONFIG_PATH", str(_SETTINGS))

    from jupyterlab.labapp import LabApp

    options = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{START}", "--allow-root"]
    # Otherwise JupyterLab goes online for news, updates and a list of extensions.
    options += ["--LabApp.news_url=None", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    options.append("--LabApp.extension_manager=readonly")
    if os.name != "nt":
        # Left to itself the terminal may start a login shell, which resets PATH and so loses `course`.
        shell = os.environ.get("SHELL") or shutil.which("bash") or "sh"
        options.append(f"--ServerApp.terminado_settings=shell_command={shlex.quote(shell)}")
    if not in_browser:
        options.append("--no-browser")
    if port is not None:
        options.append(f"--port={port}")
    LabApp.launch_instance(options)


def _put_first(variable: str, *folders: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [*folders, os.environ.get(variable)]))
