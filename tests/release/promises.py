"""What a release has promised, as lines of text. A later release may add lines, and must keep every one."""

import json
import re

import yaml

# These are keyed by data, such as a signal's name, and not by a fixed field.
KEYED_BY_DATA = ("signal_reasons.", "signals.", "kinds.", "verdicts.")
HASHED_KEYS = ("commit", "target", "diff_hash", "source_hash")


def interface(story, hooks_file):
    """Returns the commands, flags, config keys, hook ids and JSON keys of the program that played `story`."""
    lines = set(commands_and_flags(story))
    lines |= {f"config {setting['key']}" for setting in story.json("config")}
    lines |= {f"hook {hook['id']}" for hook in yaml.safe_load(hooks_file.read_text(encoding="utf-8"))}
    for command, keys in story.json_keys.items():
        lines |= {f"json {command}: {key}" for key in keys if not key.startswith(KEYED_BY_DATA)}
    for event in story.json("export"):
        lines |= {f"event {event['type']}: {key}" for key in event}
    return lines


def commands_and_flags(story, *command):
    """Yields this command, its flags with their choices, and the same for its subcommands."""
    name = " ".join(("evolve", *command))
    yield f"command {name}"
    page = story.json("help", *command)[0]["help"]
    options, _, rest = page.partition("\nOptions:\n")[2].partition("\n\n")
    for option in re.findall(r"(?m)^  (-\S+(?: \S+)*)", options):
        for flag in re.findall(r"(?:^|, | / )(--?[\w-]+)", option):
            yield f"flag {name} {flag}"
            for choices in re.findall(r"\w+(?:\|\w+)+", option):
                yield from (f"flag {name} {flag} {choice}" for choice in choices.split("|"))
    if "COMMAND] [ARGS]" in page or "COMMAND [ARGS]" in page:
        for subcommand in re.findall(r"(?m)^  ([a-z][\w-]*)  ", rest):
            yield from commands_and_flags(story, *command, subcommand)


def stored_hashes(story):
    """Returns every hash and id that playing `story` has stored, or would give to another tool."""
    lines = set()
    for event in story.json("export"):
        name = f"{event['type']} {event['id']}"
        lines.add(name)
        lines |= {f"{name} {key} {event[key]}" for key in HASHED_KEYS if event.get(key)}
        for edit in event.get("lines", []):
            lines |= {f"{name} {edit['path']} {key} {json.dumps(edit[key])}" for key in edit if key != "path"}
    files = story.git("ls-tree", "-r", "--name-only", "refs/notes/evolve").split()
    lines |= {f"file {path}" for path in files if path.endswith(".jsonl")}
    refs = story.git("for-each-ref", "--format=%(refname)", "refs/evolve", "refs/notes").split()
    lines |= {"ref " + re.sub(r"\d{8}T\d{6}Z$", "TIME", ref) for ref in refs}
    lines |= {f"rule {rule['id']}" for rule in story.json("library list")}
    bundle = story.evolve("export", "--gep", story.ids["lesson"], "--validation", "node check.js")
    lines |= {f"gep {found}" for found in re.findall(r'"id": ?"([^"]+)"', bundle)}
    # The first asset is the gene. The content of the others holds the time and the platform.
    lines.add("gep " + re.findall(r'"asset_id": ?"([^"]+)"', bundle)[0])
    return lines


def answers(json_of):
    """Returns what a memory says of each change, lesson, proposal and rule in it."""
    asked = {
        ("log", "--all"): ("id", "commit", "kind", "evidence"),
        ("lessons", "--all"): ("id", "state", "title"),
        ("list",): ("id", "type", "status"),
        ("library list",): ("id", "level"),
    }
    return {
        " ".join([command[0], *(str(record[key]) for key in keys)])
        for command, keys in asked.items()
        for record in json_of(*command)
    }
