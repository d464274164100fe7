"""A small project with a fault and its fix, for tests to build on."""

CLIENT = """\
import socket


def connect(address, timeout):
    connection = socket.create_connection(address)
    connection.settimeout(timeout)
    return connection


def fetch(address, request):
    connection = connect(address, timeout=5)
    try:
        connection.sendall(request)
        return connection.recv(4096)
    except TimeoutError:
        return None


def describe(address):
    host, port = address
    return f"{host}:{port}"
"""
FIXED = CLIENT.replace("        return None\n", "        connection.close()\n        return None\n")
FIX_MESSAGE = """\
Fix socket leak when a request times out

The server ran out of file descriptors under load, because fetch returned without closing its connection.
"""
CACHED = CLIENT.replace("def describe(address):", "@functools.lru_cache(maxsize=None)\ndef describe(address):")


def with_fix(repo):
    """The ids of the commit that brought the fault, and of its fix."""
    cause = repo.commit("Add a network client", {"net/client.py": CLIENT})
    return cause, repo.commit(FIX_MESSAGE, {"net/client.py": FIXED})


def module(name, lines=6):
    return f"def {name}(items):\n" + "".join(f"    items = {name}_step_{n}(items)\n" for n in range(lines))
