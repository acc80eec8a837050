"""Serves one network's page to this machine alone. No request changes anything or names a file."""

import errno
import socket
from collections.abc import Callable

import flask
import waitress
from flask.typing import ResponseReturnValue

from tacita.errors import Error
from tacita.explorer.views import Views
from tacita.model import Network
from tacita.pictures import draw

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # The next model may be served at the same address.
}


def serve(net: Network, title: str, port: int, ready: Callable[[str], object] = print) -> None:
    """Serve until interrupted, passing the page's address to `ready`. Port 0 is any free one."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error})"
        raise Error(
            f"Port {port} {cause}. Choose another with --port, or --port 0 for any free one."
        ) from None
    with listener:
        server = waitress.create_server(create_app(net, title), sockets=[listener], threads=8)
        ready(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/")
        server.run()


def create_app(net: Network, title: str) -> flask.Flask:
    """The page and its questions, as a WSGI application."""
    views = Views(net, title)
    app = flask.Flask(__name__)
    # Otherwise any site could read the model, by pointing a name of its own at this machine.
    app.config["TRUSTED_HOSTS"] = [_LOOPBACK, "localhost"]

    @app.before_request
    def refuse_other_sites() -> None:
        """A link from elsewhere may open the page, but only the page may set the engine to work."""
        site = flask.request.headers.get("Sec-Fetch-Site", "none")
        if flask.request.path != "/" and site not in ("same-origin", "none"):
            flask.abort(403)

    @app.after_request
    def restrict(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(Error)
    def explain(error: Error) -> ResponseReturnValue:
        return {"error": str(error)}, 400

    @app.get("/")
    def page() -> ResponseReturnValue:
        return app.send_static_file("index.html")

    @app.get("/api/network")
    def network() -> ResponseReturnValue:
        return views.network()

    @app.get("/api/layout")
    def layout() -> ResponseReturnValue:
        return views.layout(flask.request.args.get("around"))

    @app.get("/api/beliefs")
    def beliefs() -> ResponseReturnValue:
        return views.beliefs(flask.request.args.to_dict(flat=False))

    @app.get("/api/cpt")
    def cpt() -> ResponseReturnValue:
        picture = draw(views.net[flask.request.args["node"]])
        return flask.Response(picture.svg, mimetype="image/svg+xml")

    return app
