"""Every page in the URL map, and every form that one of them shows."""

import random
import re
import shutil
from html.parser import HTMLParser
from itertools import product
from urllib.parse import urljoin, urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import URLPattern, resolve

from webapp.runs.models import Run, Status
from webapp.urls import urlpatterns

ROUTES = [str(url.pattern) for url in urlpatterns if isinstance(url, URLPattern)]
ABSENT_IDS = [10**30]
BAD_TEXTS = ["", "nan", "-1", "1e999", "9" * 5000, "\0", "²", '"', "[" * 400 + "]" * 400, "2027-01-07", "a.b={c=inf}"]
TEXTS_PER_FIELD = 2  # drawn from those; all of them take a minute more
BAD_FILES = [b"", b"\xff\xfe\0", b"PK\x03\x04", b'name = "a"\n[object]\nmass_kg = nan', b"a" * 1_100_000]
ITS_TEXT = object()  # the value of an option that has none
LINKED_KEYS = ("clone", "column", "id", "meshes", "page", "reuse", "skill", "sort", "sweep", "task")  # in no form


class Forms(HTMLParser):
    """Each as its method, address and fields, filled in as the page has them. A file's value is None."""

    def __init__(self, path, html):
        super().__init__()
        self.found, self._path, self._fields, self._select = [], path, {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        own = dict(attributes)
        if tag == "form":
            self._fields = {}
            self.found.append((own.get("method", "get"), self._address(own.get("action")), self._fields))
        if "hx-post" in own:
            self.found.append(("post", self._address(own["hx-post"]), self._fields))
        if tag == "select":
            self._select = self._fields.setdefault(own["name"], []) if "name" in own else None
        elif tag == "option" and self._select is not None and ("selected" in own or not self._select):
            self._select[:] = [own.get("value", ITS_TEXT)]
        elif tag in ("input", "textarea", "button") and own.get("name", "csrfmiddlewaretoken") != "csrfmiddlewaretoken":
            values = self._fields.setdefault(own["name"], [])
            if own.get("type") not in ("checkbox", "radio") or "checked" in own:
                values.append(None if own.get("type") == "file" else own.get("value", ""))

    def handle_data(self, text):
        if self._select == [ITS_TEXT]:
            self._select[:] = [text]

    def handle_endtag(self, tag):
        if tag == "form":
            self._fields = {}

    def _address(self, target):
        return urlsplit(urljoin(self._path, target)).path


def paths_of(route, probe, more_ids=()):
    """With the id of something of every kind."""
    values = {name: [*ids, *more_ids] for name, ids in probe.ids.items()}
    values |= {"kind": ["envelope", "gap", "fit", "trial"], "secret": [probe.invitation]}
    values["item_id"] = values.get(route.partition("s/")[0].replace("studie", "study") + "_id")
    for chosen in product(*(values[name] for name in re.findall(r"<\w+:(\w+)>", route))):
        yield "/" + re.sub("<.*?>", "{}", route).format(*chosen)


def deletes(path):
    """These go last, as files do not come back."""
    return path.endswith(("delete", "remove"))


def spoiled(fields, draw):
    """The fields of a Spec, whose keys have dots, are spoiled together, as it checks every one."""
    files = [key for key, values in fields.items() if None in values]
    for key, content, suffix in product(files, BAD_FILES, (".stl", ".csv")):
        yield fields | {key: SimpleUploadedFile("bad" + suffix, content)}
    for keys in filter(None, [*([key] for key in fields if "." not in key), [key for key in fields if "." in key]]):
        for text in draw.sample(BAD_TEXTS, TEXTS_PER_FIELD):
            yield fields | {key: SimpleUploadedFile("a.stl", b"a") for key in files} | dict.fromkeys(keys, text)


def test_every_page_takes_any_id_and_any_query_and_every_form_any_text_and_file(probe):
    draw, forms = random.Random(0), {}
    for route in ROUTES:
        for path in paths_of(route, probe, ABSENT_IDS):
            if (page := probe.page("get", path)) and page.status_code == 200:
                for method, address, fields in Forms(path, page.text).found:
                    forms.setdefault((method, resolve(address).route, *fields), (method, address, fields))
        for text in draw.sample(BAD_TEXTS, TEXTS_PER_FIELD):
            probe.page("get", next(paths_of(route, probe)), dict.fromkeys(LINKED_KEYS, text))
    for method, address, fields in sorted(forms.values(), key=lambda form: deletes(form[1])):
        for bad in spoiled(fields, draw):
            probe.page(method, address, bad)
    for route in sorted(ROUTES, key=deletes):
        for path in paths_of(route, probe, ABSENT_IDS):
            probe.page("post", path)
    probe.check()
    assert [route for route in ROUTES if probe.statuses[route] <= {404, 405}] == []
    assert {"tasks/new", "tasks/<int:task_id>/launch", "cells/upload", "shapes"} <= {route for _, route, *_ in forms}


def test_any_run_can_be_named_where_only_some_kinds_make_sense(probe):
    launch = f"/tasks/{probe.ids['task_id'][0]}/launch"
    for run_id in [*probe.ids["run_id"], "9" * 5000]:
        probe.page("get", launch, {"clone": run_id})
        probe.page("post", launch, {"reuse": run_id})
        for cell_id in probe.ids["cell_id"]:
            probe.page("post", f"/cells/{cell_id}/connect", {"controller": f"run-{run_id}"})
    probe.check()


def test_pages_outlive_deleted_runs_and_lost_files(probe, api, settings):
    Run.objects.filter(status=Status.QUEUED).update(status=Status.CANCELLED)
    for kind in ("student", "trial", "evaluation"):  # of a pipeline, a series and a study
        assert api("delete", f"runs/{Run.objects.filter(kind=kind)[0].pk}?with_dependents=true").status_code == 204
    shutil.rmtree(settings.DATA_DIR / "runs")
    for route in (route for route in ROUTES if route.startswith(("runs", "pipelines", "sweeps", "studies", "cells"))):
        for path in paths_of(route, probe):
            probe.page("get", path)
    probe.page("get", "/compare", {"all": "", "group": "name"})
    probe.check()
