"""The Jupyter Server extension. No configuration file turns it on, so it starts only when asked for."""

import asyncio
import getpass
import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from course_utils.errors import CourseError
from course_utils.marking import panels, views
from course_utils.marking.actions import Action
from course_utils.marking.appraisals import Refusal
from course_utils.marking.desk import Desk
from course_utils.pages.render import shared_style
from course_utils.record.course import Course, open_course

_STATIC = {path.name: path for path in Path(__file__).with_name("static").iterdir()}
_TYPES = {".js": "text/javascript", ".css": "text/css"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{}'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_PRESENT = 10  # seconds for which a silent page still counts as looking at its answer


@dataclass
class Office:
    """One course's desks, and who is at them."""

    course: Course
    desks: dict[str, Desk] = field(default_factory=dict)
    present: dict[str, tuple[float, dict[str, str]]] = field(default_factory=dict)  # by page
    writer: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))

    def desk(self, lesson: str) -> Desk:
        if lesson not in self.desks:
            if lesson not in self.course.lessons():
                raise web.HTTPError(404)
            desk = Desk(self.course, lesson)
            if not desk.sections:
                raise CourseError(f"{lesson} has no questions.")
            self.desks[lesson] = desk
        return self.desks[lesson]

    async def at_desk(self, lesson: str, job: Callable[[Desk], Any]) -> Any:
        return await asyncio.wrap_future(self.writer.submit(lambda: job(self.desk(lesson))))

    def others(self, page: str, place: dict[str, str]) -> list[dict[str, str]]:
        now = time.monotonic()
        self.present = {key: seen for key, seen in self.present.items() if now - seen[0] < _PRESENT}
        self.present[page] = now, place
        return [one for key, (_, one) in self.present.items() if key != page]


class _Handler(JupyterHandler):
    def initialize(self, office: Office) -> None:
        self.office = office

    @property
    def content_security_policy(self) -> str:
        return _POLICY.format(shared_style()[1])

    async def prepare(self) -> None:  # type: ignore[override]
        await super().prepare()
        # Marks and solutions are for those who could read and write the course's files anyway.
        user, may = self.current_user, self.authorizer.is_authorized
        if user and not await ensure_async(may(self, user, "write", "contents")):
            raise web.HTTPError(403)
        self.set_header("Cache-Control", "no-store")


class Page(_Handler):
    @web.authenticated
    async def get(self, lesson: str) -> None:
        if lesson not in self.office.course.lessons():
            raise web.HTTPError(404)
        values = {"lesson": lesson, "course": self.office.course.root, "xsrf": self.xsrf_token.decode()}
        marker = os.environ.get("JUPYTERHUB_USER") or getpass.getuser()
        modules = [name for name in _STATIC if name.endswith(".js")]
        page = panels.templates().get_template("page.html")
        await self.finish(page.render(values, marker=marker, modules=modules, style=shared_style()[0]))


class Static(_Handler):
    @web.authenticated
    async def get(self, name: str) -> None:
        if not (path := _STATIC.get(name)):
            raise web.HTTPError(404)
        self.set_header("Content-Type", f"{_TYPES[path.suffix]}; charset=utf-8")
        await self.finish(path.read_bytes())


class _Request(msgspec.Struct):
    question: str = ""
    epoch: str = ""
    revision: int = 0
    who: str = ""
    versions: dict[str, str] = {}
    page: str = ""
    marker: str = ""
    action: Action | None = None


class Api(_Handler):
    """A refusal is 422, and will not change. Any other failure is worth another try."""

    @web.authenticated
    async def post(self, lesson: str, verb: str) -> None:
        try:
            request = msgspec.json.decode(self.request.body, type=_Request)
            reply = await getattr(self, f"_{verb}")(lesson, request)
        except (CourseError, msgspec.DecodeError, OSError) as error:
            self.set_status(422 if isinstance(error, Refusal | msgspec.DecodeError) else 503)
            reply = {"error": str(error)}
        self.set_header("Content-Type", "application/json")
        await self.finish(json.dumps(reply, default=vars))

    async def _state(self, lesson: str, request: _Request) -> Any:
        def job(desk: Desk) -> views.Json:
            clashes = request.action.apply(desk) if request.action else {}
            return views.state(desk, request.question, request.epoch, request.revision) | {"clashes": clashes}

        return await self.office.at_desk(lesson, job)

    async def _here(self, lesson: str, request: _Request) -> Any:
        place = {"question": request.question, "who": request.who, "marker": request.marker}
        others = self.office.others(request.page, place | {"lesson": lesson})
        return [one for one in others if one["lesson"] == lesson]

    async def _panels(self, lesson: str, request: _Request) -> Any:
        def job(desk: Desk) -> views.Json:
            answers = {
                who: panels.answer_panel(desk, request.question, who, one)
                for who, one in request.versions.items()
            }
            return {"question": panels.question_panel(desk, request.question), "answers": answers}

        # It only reads, and so need not wait while a large group's marks are written.
        desk = self.office.desks.get(lesson)
        return await (asyncio.to_thread(job, desk) if desk else self.office.at_desk(lesson, job))

    async def _pending(self, lesson: str, _: _Request) -> Any:
        return await self.office.at_desk(lesson, views.pending)

    async def _names(self, lesson: str, _: _Request) -> Any:
        return await self.office.at_desk(lesson, views.names)

    async def _grade(self, lesson: str, _: _Request) -> Any:
        """In a process of its own, which confines students' code as it does from a terminal."""
        command = sys.executable, "-m", "course_utils", "grade", "--", lesson
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *command, cwd=self.office.course.root, stdout=pipe, stderr=pipe
        )
        output, errors = (text.decode(errors="replace").strip() for text in await process.communicate())
        return {"said": output.partition("\n")[0] or errors.rpartition("\n")[2]}


def add_page(app: ServerApp, office: Office) -> None:
    routes = {
        r"mark/([^/]+)/": Page,
        r"mark/[^/]+/([a-z]+\.(?:js|css))": Static,
        r"mark/([^/]+)/api/(state|here|panels|pending|names|grade)": Api,
    }
    handlers = [(url_path_join(app.base_url, path), one, {"office": office}) for path, one in routes.items()]
    app.web_app.add_handlers(".*$", handlers)


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(app: ServerApp) -> None:
    add_page(app, Office(open_course(Path(app.root_dir))))


def serve(course: Course, lesson: str, options: list[str]) -> None:
    """A server for this page alone. The class is read first, so that a fault is told in the terminal."""
    office, path = Office(course), f"/mark/{quote(lesson, safe='')}/"
    if not views.state(office.desk(lesson), "", "", 0)["size"]:
        raise CourseError(f"Nobody has handed in {lesson}. `course grade {lesson} DOWNLOAD` comes first.")
    app: Any = ServerApp.instance(allow_root=True, terminals_enabled=False, default_url=path)
    app.default_services = ("auth", "api", "security", "shutdown")  # its link opens no kernel and no file
    app.initialize([f"--ServerApp.root_dir={course.root}", *options], find_extensions=False)
    add_page(app, office)
    app.start()
