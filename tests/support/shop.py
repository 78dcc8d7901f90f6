"""A small shop with a log-in, a cart, a checkout and a contact form, served on loopback.

To try it by hand, run `./run python tests/support/shop.py 8000`. It prints each order and message that it gets.
"""

import json
import secrets
import sys
import threading
from contextlib import contextmanager
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

USER = "ada"
PASSWORD = "otters-hold-hands"
SAVED_CARD = "4111111111111111"
PRICE_LIST = "item,price\nKettle,30\nTeapot,18\n"

MENU = """<nav><a href="/">Shop</a> <a href="/checkout">Checkout</a> <a href="/contact">Contact us</a>
<a href="/login">Log in</a> <a href="/prices.csv">Price list</a></nav>"""

# The shelf loads by POST, and a script adds to the cart.
FRONT = """<ul id="shelf"></ul><p role="status" id="cart"></p><script>
const post = (path, body) => fetch(path, {method: "POST", body}).then((answer) => answer.json());
post("/api/shelf").then((prices) => Object.entries(prices).forEach(([item, price]) => {
  const button = Object.assign(document.createElement("button"), {textContent: `Add ${item}`});
  button.onclick = async () => { cart.textContent = `In the cart: ${await post("/api/cart", `item=${item}`)}` };
  shelf.appendChild(document.createElement("li")).append(`${item}, £${price} `, button);
}));
</script>"""

LOGIN = """<form method="post" action="/login"><label>User <input name="user" autofocus></label>
<label>Password <input type="password" name="password"></label><button>Log in</button></form>"""

CHECKOUT = f"""<form method="post" action="/order"><label>Address <input name="address" required></label>
<label>Card <input name="card" autocomplete="cc-number" value="{SAVED_CARD}"></label>
<button>Place order</button></form>"""

CONTACT = """<form method="post" action="/contact">
<p><label>Name <input name="name" required></label> <label>Email <input type="email" name="email" required></label>
<p><label>Topic <select name="topic"><option>Question<option>Repair<option>Wholesale</select></label>
<fieldset><legend>Answer by</legend><label><input type="radio" name="by" value="mail" checked> Mail</label>
<label><input type="radio" name="by" value="phone"> Phone</label></fieldset>
<p><label>Message <textarea name="message"></textarea></label>
<p><label><input type="checkbox" name="news"> Send me news</label> <button>Send</button></form>"""


class Shop(ThreadingHTTPServer):
    """This records the `orders` and the `messages` that it gets. Each page that a user sees renews their session."""

    def __init__(self, port=0, announce=lambda _: None):
        super().__init__(("127.0.0.1", port), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.announce = announce
        self.prices = {"Kettle": 30, "Teapot": 18}
        self.sessions = set()
        self.cart = []
        self.orders = []
        self.messages = []


class _Handler(BaseHTTPRequestHandler):
    """This answers as the shop."""

    def do_GET(self):
        shop = self.server
        match urlsplit(self.path).path:
            case "/":
                self._page("Otter Goods", FRONT)
            case "/login":
                self._page("Log in", LOGIN)
            case "/letter-link":
                self._page("Welcome", "<script>localStorage.theme = 'dark'</script>", is_logging_in=True)
            case "/checkout" if self._session() in shop.sessions:
                total = sum(shop.prices[item] for item in shop.cart)
                self._page("Checkout", f"<p>{', '.join(shop.cart)}. Total: £{total}</p>{CHECKOUT}")
            case "/checkout":
                self._send(303, Location="/login")
            case "/contact":
                self._page("Contact us", CONTACT)
            case "/prices.csv":
                self._send(200, PRICE_LIST, Content_Disposition='attachment; filename="../.price list.csv"')
            case _:
                self._send(404, "No such page.")

    def do_POST(self):
        shop = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        match self.path:
            case "/api/shelf":
                self._send(200, json.dumps(shop.prices))
            case "/api/cart" if form.get("item") in shop.prices:
                shop.cart.append(form["item"])
                self._send(200, json.dumps(shop.cart))
            case "/login" if form == {"user": USER, "password": PASSWORD}:
                self._page("Welcome", "", is_logging_in=True)
            case "/order" if self._session() in shop.sessions:
                shop.orders.append({"items": shop.cart, "address": form.get("address")})
                shop.cart = []
                shop.announce(shop.orders[-1])
                self._page("Thank you", f"<p>Your order is number {len(shop.orders)}.</p>")
            case "/contact":
                shop.messages.append(form)
                shop.announce(form)
                self._page("Sent", f"<p>Thank you, {escape(form.get('name', ''))}.</p>")
            case _:
                self._send(403, "That is not allowed.")

    def _session(self):
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("session")
        return cookie and cookie.value

    def _page(self, title, body, is_logging_in=False):
        headers = {}
        if is_logging_in or self._session() in self.server.sessions:
            session = secrets.token_hex(8)
            self.server.sessions.discard(self._session())
            self.server.sessions.add(session)
            headers["Set_Cookie"] = f"session={session}; HttpOnly; Path=/"
        greeting = f"<p>Logged in as {USER}.</p>" if headers else ""
        self._send(200, f"<!doctype html><title>{title}</title>{MENU}{greeting}<h1>{title}</h1>{body}", **headers)

    def _send(self, status, text="", **headers):
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Shop() as shop:
        threading.Thread(target=shop.serve_forever, args=(0.02,), daemon=True).start()
        yield shop
        shop.shutdown()


if __name__ == "__main__":
    with Shop(int(sys.argv[1]), announce=lambda record: print(json.dumps(record), flush=True)) as own_shop:
        print(f"{own_shop.url}, as {USER} with the password {PASSWORD}", flush=True)
        own_shop.serve_forever()
