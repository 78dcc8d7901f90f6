"""Helpers for tests in which several homes stand for several machines."""

from support.tcp_relay import free_port


def join(server, laptop, *options, address=None):
    given = server.json("pair", *options)
    laptop.run("join", address or given["address"], given["code"])
    return given


def outward(life, model, more=""):
    return life.configure(model, top=f"[server]\nport = {free_port()}\ntls = true\n{more}")


LEASE = 3


def settings(name, url):
    return f'[server]\nname = "{name}"\nport = {free_port()}\ntls = true\n[ledger]\nurl = "{url}"\nlease = {LEASE}\n'
