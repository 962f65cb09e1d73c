import mimetypes
import os
import threading
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from shapeext.web import server


@pytest.fixture
def app():
    app = server.local_app("shapeext.web.browse.app")

    @app.route("/secret", methods=["GET", "POST"])
    def secret():
        return {"secret": 42}

    @app.get("/fault")
    def fault():
        raise ValueError("<b>bad</b>")

    return app


def ask(app, path, token=None, method="GET", **headers):
    query = {"token": app.config["TOKEN"] if token is None else token}
    return app.test_client().open(path, method=method, query_string=query, headers=headers)


@pytest.mark.parametrize(("path", "method"), [("/", "GET"), ("/secret", "GET"), ("/secret", "POST")])
def test_only_this_runs_token_opens_a_route(app, path, method):
    assert ask(app, path, method=method).status_code == 200
    assert app.test_client().open(path, method=method).status_code == 403
    for wrong in "", "é", app.config["TOKEN"][:-1], server.local_app(__name__).config["TOKEN"]:
        assert ask(app, path, wrong, method).status_code == 403


def test_other_sites_are_refused_even_with_the_token(app):
    assert ask(app, "/secret", Host="127.0.0.1:8123").status_code == 200
    assert ask(app, "/secret", Host="other.invalid").status_code == 400
    assert ask(app, "/secret", **{"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert ask(app, "/", **{"Sec-Fetch-Site": "cross-site"}).status_code == 200  # a link from elsewhere


def test_the_token_is_not_passed_on(app):
    headers = ask(app, "/").headers
    assert "Set-Cookie" not in headers
    assert headers["Referrer-Policy"] == "no-referrer"
    assert headers["Content-Security-Policy"].startswith("default-src 'self'")


def test_scripts_need_no_token(app):
    assert ask(app, "/shared/server.js", "").status_code == ask(app, "/static/page.js", "").status_code == 200


def test_scripts_keep_their_type_whatever_the_system_calls_them(request):
    mimetypes.add_type("text/plain", ".js")
    assert ask(request.getfixturevalue("app"), "/shared/server.js").mimetype == "text/javascript"


def test_errors_are_answered_as_json(app):
    answer = ask(app, "/fault")
    assert (answer.status_code, answer.json) == (400, {"error": "<b>bad</b>"})


def test_the_browser_gets_the_token_through_a_private_file(app, monkeypatch, capsys):
    opened, seen = threading.Event(), {}

    def open_browser(link):
        path = Path(url2pathname(urlsplit(link).path))
        seen.update(link=link, path=path, text=path.read_text(), mode=path.parent.stat().st_mode)
        opened.set()

    stand_in = SimpleNamespace(effective_port=8123, run=lambda: opened.wait(30))
    monkeypatch.setattr(server, "create_server", lambda *_, **__: stand_in)
    monkeypatch.setattr(server.webbrowser, "open", open_browser)
    server.serve(app, "nothing", 0, open_browser=True)

    address = f"http://127.0.0.1:8123/?token={app.config['TOKEN']}"
    assert address in capsys.readouterr().out
    assert f"url={address}" in seen["text"]
    assert app.config["TOKEN"] not in seen["link"]
    assert os.name == "nt" or seen["mode"] & 0o077 == 0
    assert not seen["path"].exists()
