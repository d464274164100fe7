"""Runs a real client against a stand-in for its model, and prints the requests that the model was sent.

Usage: canned_model.py COMMAND...   with the tool calls to make on stdin, as a JSON list of [name, arguments].
It refuses to run anywhere but in a network namespace with loopback alone.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The namespace is new, so any port is free.
PORT = 8123
ADDRESS = f"http://127.0.0.1:{PORT}"
CLIENT_ENV = {
    "GEMINI_API_KEY": "dummy",
    "GOOGLE_GEMINI_BASE_URL": ADDRESS,
    "ANTHROPIC_API_KEY": "dummy",
    "ANTHROPIC_BASE_URL": ADDRESS,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
}


def gemini_events(call, number):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def claude_events(call, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "canned", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def codex_events(call, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        namespace, _, name = call[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{number}", "name": name, "arguments": json.dumps(call[1])}
        item |= {"namespace": namespace} if namespace else {}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]


PROTOCOLS = {"streamGenerateContent": gemini_events, "/messages": claude_events, "/responses": codex_events}


def serve(calls, requests):
    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            events_for = next((events for path, events in PROTOCOLS.items() if path in self.path), None)
            if not events_for:
                return self.send_error(404)
            # A side question, such as for a title, comes with no tools.
            requests.extend([request] if request.get("tools") else [])
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events_for(calls.pop(0) if calls and request.get("tools") else None, len(requests)):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            return None

    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", PORT), Model).serve_forever, daemon=True).start()


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this is not a network namespace with loopback alone")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    requests = []
    serve(json.load(sys.stdin), requests)
    env = {name: os.environ[name] for name in ("PATH", "HOME", "GIT_CONFIG_NOSYSTEM")} | CLIENT_ENV
    done = subprocess.run(sys.argv[1:], env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=240)
    print(json.dumps(requests))
    sys.exit(done.returncode)


if __name__ == "__main__":
    main()
