"""The ways in which a fix is lost, and the ways in which it only looks so, in several languages."""

from typing import NamedTuple

import pytest

from gitevolve.git.change import BINDING
from gitevolve.git.diffs import working_change
from gitevolve.guard.judge import judge_change
from gitevolve.learn.catch_up import current_memory

WARNING = "warning"
SILENT = "silent"


class Story(NamedTuple):
    path: str
    fixed: str
    # Pairs of the fixed text and what stood there before the fix.
    faults: list[tuple[str, str]]
    # What the guard should say, then pairs of a text and its replacement. A last lone text is a new file.
    slips: list[tuple[str, ...]]


PY_CHECK = '    if len(name) > MAX_NAME or ".." in name:\n        raise ValueError("bad name")\n'
PY_TRY = """\
    try:
        record = json.loads(text)
    except ValueError:
        return None
"""
PY_LOAD = f"""\
def load(name, root):
    audit.note("load", name)
{PY_CHECK}    path = os.path.join(root, name)
    text = read_text(path)
{PY_TRY}    return Record(record, path)
"""
PYTHON = Story(
    "store/files.py",
    f"""\
import json

{PY_LOAD}

def send(session, url, body):
    headers = build_headers(session)
    body = escape_html(body)
    response = session.post(url, body, headers=headers, timeout=30)
    session.history.append(response)
    response.close()
    return response.status


def pick(items, position):
    log.debug("picking")
    count = len(items)
    if position >= count:
        return None
    return items[position]
""",
    [
        (PY_CHECK, ""),
        (PY_TRY, "    record = json.loads(text)\n"),
        ("    body = escape_html(body)\n", ""),
        (", timeout=30", ""),
        ("    response.close()\n", ""),
        ("position >= count", "position > count"),
    ],
    [
        ("the check `len(name) > MAX_NAME`", PY_CHECK, ""),
        ('the check `".." in name`', ' or ".." in name', ""),
        ("the check", PY_CHECK, PY_CHECK.replace("    if", "    # if").replace("        raise", "    #     raise")),
        ("the check", PY_CHECK, f'    """\n{PY_CHECK}    """\n'),
        ("the check", 'if len(name) > MAX_NAME or ".." in name', 'if (len(name) > MAX_NAME or ".." in name) and False'),
        ("the check", 'if len(name) > MAX_NAME or ".." in name', "if False"),
        (
            "the check",
            PY_CHECK,
            "    if False:\n" + PY_CHECK.replace("    ", "     ", 1).replace("\n    ", "\n     ", 1),
        ),
        ("ValueError", 'raise ValueError("bad name")', "pass"),
        ("the check", "    if position >= count:\n        return None\n", ""),
        ("the handler", PY_TRY, "    record = json.loads(text.strip())\n"),
        ("`escape_html`", "    body = escape_html(body)\n", ""),
        ("`close`", "    response.close()\n", ""),
        ("`close`", "    response.close()\n", "    return response.status\n    response.close()\n"),
        ("`timeout`", "headers=headers, timeout=30", "headers=headers, stream=True"),
        ("timeout", "timeout=30", "timeout=None"),
        ("alters", "timeout=30", "timeout=3000"),
        (
            "the check",
            PY_LOAD,
            'def load(key, folder):\n    audit.note("load", key)\n    where = os.path.join(folder, key)\n'
            "    try:\n        return Record(json.loads(read_text(where)), where)\n"
            "    except ValueError:\n        return None\n",
        ),
        ("the handler", PY_TRY, "    record = json.loads(text)\n"),
        (WARNING, "position >= count", "position > count"),
        (WARNING, ", timeout=30", ""),
        (WARNING, "position >= count", "index > count", "items, position", "items, index", "[position]", "[index]"),
        (SILENT, "position", "index"),
        (SILENT, "name", "key"),
        (SILENT, "response", "reply"),
        (SILENT, "position >= count", "count <= position"),
        (SILENT, "position >= count", "not position < count"),
        (SILENT, "    count = len(items)\n    if position >= count", "    if position >= len(items)"),
        (
            SILENT,
            "    if position >= count:\n        return None\n    return items[position]",
            "    return items[position] if position < count else None",
        ),
        (SILENT, "timeout=30", "timeout=TIMEOUT", "import json\n", "import json\n\nTIMEOUT = 30\n"),
        (
            SILENT,
            "post(url, body, headers=headers, timeout=30)",
            "post(\n        url,\n        body,\n        headers=headers,\n        timeout=30,\n    )",
        ),
        (SILENT, "    body = escape_html(body)\n", "", "url, body, headers", "url, escape_html(body), headers"),
        (SILENT, ' or ".." in name:', ':\n        raise ValueError("long name")\n    if ".." in name:'),
        (SILENT, "except ValueError", "except (ValueError, TypeError)"),
        (SILENT, "bad name", "not a name"),
        (
            SILENT,
            PY_CHECK,
            "    verify(name)\n",
            "def verify(key):\n" + PY_CHECK.replace("(name)", "(key)").replace("in name", "in key"),
        ),
        (SILENT, PY_TRY, "    record = parse(text)\n", "def parse(text):\n" + PY_TRY.replace("record =", "return")),
        (SILENT, PY_LOAD, "", PY_LOAD),
        (SILENT, PY_LOAD, ""),
        (SILENT, PY_LOAD, 'def load(name, root):\n    audit.note("load", name)\n    return None\n'),
    ],
)

C_CHECK = "    if (!packet || length > sizeof buffer) {\n        return -EINVAL;\n    }\n"
C_COPY = "    memcpy(buffer, packet->data, length);\n    parse_header(buffer, length);\n"
C = Story(
    "lib/receive.c",
    f"""\
static int
receive(struct packet *packet, size_t length)
{{
    char buffer[64];

    counters.received++;
{C_CHECK}{C_COPY}    return 0;
}}

void
shut_down(struct port *port)
{{
    flush_queue(port->queue);
    port_unlink(port);
    free(port->name);
    port->name = NULL;
    notify_watchers(port);
    for (int i = 0; i < port->n_slots; i++) {{
        clear_slot(port, i);
    }}
}}
""",
    [(C_CHECK, ""), ("    free(port->name);\n    port->name = NULL;\n", ""), ("i < port", "i <= port")],
    [
        ("the check `packet`", "!packet || ", ""),
        ("the check", C_CHECK, f"#if 0\n{C_CHECK}#endif\n"),
        ("the check", C_CHECK, f"    /*\n{C_CHECK}    */\n"),
        ("the check", "(!packet || length > sizeof buffer)", "(0 && (!packet || length > sizeof buffer))"),
        ("alters", "!packet || ", "!packet && "),
        ("alters", "sizeof buffer)", "sizeof buffer + 1)"),
        ("return", "        return -EINVAL;\n", '        warn("odd packet");\n'),
        ("`free`", "    free(port->name);\n", ""),
        ("NULL", "    port->name = NULL;\n", ""),
        (WARNING, "i < port", "i <= port"),
        (SILENT, "!packet", "packet == NULL"),
        (SILENT, "packet || length", "packet\n        || length"),
        (SILENT, "length", "n_bytes"),
        (SILENT, "port->", "new->", "(port", "(new", "*port", "*new"),
        (SILENT, C_CHECK + C_COPY, ""),
        (
            SILENT,
            "!packet || length > sizeof buffer",
            "is_bad(packet, length, sizeof buffer)",
            "bool\nis_bad(struct packet *p, size_t n, size_t room)\n{\n    return !p || n > room;\n}\n",
        ),
    ],
)

TS_CHECK = "  if (isWindows && file.includes('~')) {\n    return false\n  }\n"
TYPESCRIPT = Story(
    "src/serve.ts",
    f"""\
export function isAllowed(config: Config, file: string): boolean {{
  if (!config.strict) return true
{TS_CHECK}  if (config.denied(file)) return false
  return config.roots.some((root) => isInside(root, file))
}}

export async function start(server: Server) {{
  const logger = createLogger(server)
  const port = server.options?.port
  const child = spawn(command, {{
    cwd: server.root,
    windowsHide: true,
  }})
  logger.attach(child)
  await server.listen(port)
  return child
}}
""",
    [(TS_CHECK, ""), ("options?.", "options."), ("    windowsHide: true,\n", ""), ("await server", "server")],
    [
        ("the check", TS_CHECK, ""),
        ("the check", "isWindows &&", "false && isWindows &&"),
        ("the check", "  if (!config.strict) return true\n", "  if (!config.strict) return true\n  return true\n"),
        ("windowsHide", "    windowsHide: true,\n", ""),
        ("windowsHide", "windowsHide: true", "windowsHide: false"),
        (WARNING, "options?.", "options."),
        (WARNING, "await server", "server"),
        (SILENT, "file.includes('~')", 'file.indexOf("~") !== -1'),
        (SILENT, TS_CHECK, "  const isShort = isWindows && file.includes('~')\n  if (isShort) return false\n"),
        (SILENT, TS_CHECK, "  if (isWindows) {\n    if (file.includes('~')) return false\n  }\n"),
        (SILENT, "server.options?.port", "server.options && server.options.port"),
        (SILENT, "{\n    cwd: server.root,\n    windowsHide: true,\n  }", "{ cwd: server.root, windowsHide: true }"),
        (SILENT, TS_CHECK, "", "  return config.roots", TS_CHECK + "  return config.roots"),
    ],
)

WRAPPED_CHECK = """\
  if (
    options.isWeb &&
    fields.includes('browser') &&
    isObject(mapping)
  ) {
"""
MISSING = "    text: `throw new Error(\\`No ${name}. Is it installed?\\`)`,\n"
WRAPPED = Story(
    "src/resolve.ts",
    f"""\
export function resolve(name: string) {{
{WRAPPED_CHECK}    return mapping[name]
  }}
  return {{
{MISSING}  }}
}}
""",
    [("    fields.includes('browser') &&\n", ""), (MISSING, "")],
    [
        (WARNING, "    fields.includes('browser') &&\n", ""),
        (SILENT, "    options.isWeb &&\n", ""),
        (SILENT, "Is it installed?", "Install it."),
    ],
)

C_STUB = "bool\n{}(void)\n{{\n    return false;\n}}\n\n"
C_MARK = "        backer->revalidate = RECONFIGURE;\n"
LOOK_ALIKES = Story(
    "lib/stub.c",
    f"""\
{C_STUB.format("has_iommu")}{C_STUB.format("has_postcopy")}{C_STUB.format("is_available")}void
set_probe(struct port *port, struct config *config)
{{
    if (config) {{
{C_MARK}        port->probe = create_probe(config);
    }} else {{
        drop_probe(port);
{C_MARK}    }}
}}
""",
    [(C_STUB.format("is_available"), ""), (C_MARK, "")],
    [
        (SILENT, C_STUB.format("has_postcopy"), "", "void\nset_up(void)\n{\n    run_once(set_up);\n}\n"),
        ("return false", "is_available(void)\n{\n    return false;\n", "is_available(void)\n{\n"),
        ("revalidate", C_MARK + "        port", "        port"),
        (
            SILENT,
            *(C_MARK + "        port", "        port"),
            *("drop_probe(port);\n", "drop_probe(port);\n    }\n    if (has_changed(port)) {\n"),
        ),
    ],
)

SCAN_LOOP = "  let match\n  while ((match = tagPattern.exec(page))) {\n"
EMPTY_CHECK = "  if (prefixes.some((prefix) => prefix === '')) throw new Error('empty')\n"
CLOSED_CHECK = "  if (closed) throwClosed()\n"
RESTRUCTURED = Story(
    "src/scan.ts",
    f"""\
export function scan(page: string, prefixes: string[]) {{
  log.start(page)
  prefixes ??= []
{CLOSED_CHECK}{EMPTY_CHECK}{SCAN_LOOP}    collect(match, names.get(page) ?? 'index')
  }}
}}
""",
    [("  prefixes ??= []\n", ""), (CLOSED_CHECK, ""), (EMPTY_CHECK, ""), (SCAN_LOOP, "  {\n"), (" ?? 'index'", "")],
    [
        ("the check `closed`", CLOSED_CHECK, ""),
        ("the check `prefixes`", "  prefixes ??= []\n", ""),
        (SILENT, "(closed)", "(this._closed)"),
        ("the check", ".some((prefix) => prefix === '')", ".length > 9"),
        (SILENT, ".some((prefix) => prefix === '')", ".includes('')"),
        (SILENT, SCAN_LOOP, "  for (const match of page.matchAll(tagPattern)) {\n"),
        ("the check `names.get(page)`", "names.get(page) ?? 'index'", "page"),
    ],
)

VERSION_CHECK = "if sys.version_info >= (3, 10):\n    reader = FileReader(str(path))\n"
ANNOTATED = Story(
    "store/readers.py",
    f"path = find_path()\n{VERSION_CHECK}ids: Union[str, float, None] = read_ids(path)\n",
    [(VERSION_CHECK, ""), ("Union[str, float, None]", "str")],
    [
        ("alters", "(3, 10)", "(3, 11)"),
        (SILENT, "if sys", "if sys.version_info >= (3, 11):\n    reader = NewReader(path)\nelif sys"),
        (SILENT, "str, float, None", "str, None"),
        (SILENT, "FileReader(str(path))", "FileReader(path)"),
    ],
)

FLOW_CHECK = "    diag = read_flow_control(port->id);\n    if (diag) {\n        return diag;\n    }\n"
SIZE_CHECK = "    if (is_jumbo && !settings) {\n        warn_once(port->name, JUMBO_IGNORED);\n    }\n"
MOVED = Story(
    "lib/port.c",
    f"int\nset_up(struct port *port)\n{{\n    reset(port);\n{FLOW_CHECK}{SIZE_CHECK}    return start(port);\n}}\n",
    [(FLOW_CHECK, ""), (SIZE_CHECK, "")],
    [
        ("the check `diag`", FLOW_CHECK, ""),
        ("the check `diag`", FLOW_CHECK, "", "error = read_flow_control(number);\n"),
        (SILENT, FLOW_CHECK, "", "error = read_flow_control(number);\nif (error < 0) {\n    return error;\n}\n"),
        (SILENT, SIZE_CHECK, "", SIZE_CHECK.replace("is_jumbo && !settings", "mtu > MAX_MTU && !port->options")),
        ("the check", SIZE_CHECK, "", SIZE_CHECK.replace("is_jumbo && !settings", "mtu > MAX_MTU")),
    ],
)

GO_CHECK = "\tif err != nil {\n\t\treturn nil, err\n\t}\n"
GO = Story(
    "fetch/get.go",
    f"""\
func Get(client *http.Client, url string) ([]byte, error) {{
\tmetrics.Count("get")
\tresponse, err := client.Get(url)
{GO_CHECK}\tdefer response.Body.Close()
\treader := io.LimitReader(response.Body, maxBytes)
\treturn io.ReadAll(reader)
}}
""",
    [(GO_CHECK + "\tdefer response.Body.Close()\n", ""), ("io.LimitReader(response.Body, maxBytes)", "response.Body")],
    [
        ("the check `err != nil`", GO_CHECK, ""),
        ("`Close`", "\tdefer response", "\t// defer response"),
        ("`LimitReader`", "io.LimitReader(response.Body, maxBytes)", "response.Body"),
        (SILENT, "response", "reply"),
        (SILENT, "return nil, err", 'return nil, fmt.Errorf("get: %w", err)'),
    ],
)

RUBY = Story(
    "lib/account.rb",
    """\
def withdraw(account, amount)
  ledger.open(account)
  raise Overdrawn unless account.balance >= amount
  account.debit(amount)
  notify(account.owner)
rescue MailError
  queue_retry(account)
end
""",
    [("  raise Overdrawn unless account.balance >= amount\n", ""), ("rescue MailError\n  queue_retry(account)\n", "")],
    [
        ("the check", "  raise Overdrawn", "  # raise Overdrawn"),
        ("the handler", "rescue MailError\n  queue_retry(account)\n", ""),
        (SILENT, "unless account.balance >= amount", "if account.balance < amount"),
    ],
)

SHELL = Story(
    "bin/clean.sh",
    """\
#!/bin/sh
target=$(find_target "$1")
if [ -z "$target" ]; then
    exit 1
fi
echo "cleaning"
rm -r --one-file-system "$target/build"
""",
    [('if [ -z "$target" ]; then\n    exit 1\nfi\n', ""), ("--one-file-system ", "")],
    [
        ("the check", 'if [ -z "$target" ]; then', "if false; then"),
        ("the check", 'if [ -z "$target" ]; then\n    exit 1\nfi\n', ""),
        (SILENT, '"$target" ]; then', '"$target" ]\nthen'),
    ],
)


def replace_all(text, pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def describe(judgement):
    if judgement.warnings:
        return WARNING
    return " ".join(reminder.what for reminder in judgement.reminders) or SILENT


def learn_fix(repo, story):
    repo.commit("Start", {story.path: replace_all(story.fixed, story.faults)})
    repo.commit("Fix crashes on bad input", {story.path: story.fixed})
    repo.evolve("learn")


STORIES = [PYTHON, C, TYPESCRIPT, WRAPPED, LOOK_ALIKES, RESTRUCTURED, ANNOTATED, MOVED, GO, RUBY, SHELL]


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.path)
def test_a_lost_fix_is_told_from_one_that_lives_on(repo, story):
    learn_fix(repo, story)
    helper_path = story.path.replace("/", "/helper_")

    wrong = []
    with current_memory(repo.open()) as memory:
        for expected, *texts in story.slips:
            repo.write({story.path: replace_all(story.fixed, zip(texts[::2], texts[1::2], strict=False))})
            repo.write({helper_path: texts[-1] if len(texts) % 2 else ""})
            said = describe(judge_change(memory.repo, memory.index, working_change(memory.repo, BINDING)))
            if expected not in said:
                wrong.append(f"{texts}: expected {expected}, said {said}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(("path", "count"), [("examples/get.go", 0), ("com/examples/get.go", 1)])
def test_a_sample_gets_no_reminder(repo, path, count):
    learn_fix(repo, GO._replace(path=path))
    repo.write({path: GO.fixed.replace(GO_CHECK, "")})

    with current_memory(repo.open()) as memory:
        judgement = judge_change(memory.repo, memory.index, working_change(memory.repo, BINDING))
    assert len(judgement.reminders) == count
