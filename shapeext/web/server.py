"""What any local page needs: a server on the loopback interface that answers only its owner.

Every user of a computer can connect to 127.0.0.1, so each request must carry the random token of the printed
address, as with Jupyter. It is not kept in a cookie, which a browser would send to every port of this host.
"""

import html
import logging
import mimetypes
import secrets
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

_LARGEST_UPLOAD = 256 << 20
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# Windows' registry often calls these plain text, which a browser refuses to run.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
# Scripts and style sheets hold nothing of the user's, and a page cannot add the token to their addresses.
_PUBLIC = "static", "shared.static"


def local_app(module: str) -> Flask:
    """Return a guarded app whose page is `static/index.html` beside `module`.

    The token is `app.config["TOKEN"]`. A `ValueError` or `OSError` in a route is answered as
    `{"error": message}`, which `ask` in `/shared/server.js` throws.
    """
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask(module)
    app.config.update(
        TOKEN=secrets.token_hex(24),
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],  # another site could point its own name at this address
        MAX_CONTENT_LENGTH=_LARGEST_UPLOAD,
    )
    app.register_blueprint(Blueprint("shared", __name__, static_folder="static", static_url_path="/shared"))

    @app.before_request
    def refuse_strangers() -> None:
        if request.routing_exception or request.endpoint in _PUBLIC:
            return
        if not secrets.compare_digest(request.args.get("token", "").encode(), app.config["TOKEN"].encode()):
            abort(403, "Open the whole address that shapeext printed, with its token.")
        if request.path != "/" and request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
            abort(403, "Only this page may ask.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    @app.errorhandler(OSError)
    @app.errorhandler(ValueError)
    def explain(error: Exception) -> tuple[dict[str, Any], int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        return {"error": str(error)}, 400

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    return app


def serve(app: Flask, what: str, port: int, open_browser: bool) -> None:
    """Print the address at which `what` is served, and answer requests until Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page of pictures always queues
    server: Any = create_server(app, host="127.0.0.1", port=port)
    address = f"http://127.0.0.1:{server.effective_port}/?token={app.config['TOKEN']}"
    print(f"Serving {what} at {address} until Ctrl-C", flush=True)
    with tempfile.TemporaryDirectory(prefix="shapeext-") as private_folder:
        if open_browser:
            link = write_redirect(Path(private_folder), address)
            # A browser that runs in the terminal returns only when it is closed.
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run()


def write_redirect(folder: Path, address: str) -> str:
    """Return the URI of a file that leads to `address`: other users can read a browser's command line."""
    path, address = folder / "open.html", html.escape(address)
    refresh = f'<meta http-equiv="refresh" content="0;url={address}">'
    path.write_text(f'<!doctype html>{refresh}<a href="{address}">Open shapeext</a>', "utf-8")
    return path.as_uri()
