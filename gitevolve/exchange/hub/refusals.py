"""Recognising the Hub's refusals, which may arrive as HTTP 200, and putting them in words."""

import re
from http import HTTPStatus

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.records import ForeignRecord, join_present, keep_distinct

REGISTER = "run `git evolve hub register`, or `evolver login`"
REWORD = "reword the lesson with `git evolve distill`, or publish another"
NODE_COMMAND = "give --validation a node, npm or npx command that runs real tests"
OUR_FAULT = "report this, with the traffic log that `git evolve hub status` names"
# The meaning of each code, and the way out.
CODES = {
    "invalid_protocol_message": ("it could not read the message", OUR_FAULT),
    "message_type_mismatch": ("the message's type does not suit the route", OUR_FAULT),
    "node_secret_required": ("it needs a node secret", REGISTER),
    "node_secret_invalid": ("it does not accept the stored node secret", "reset the secret on your account page"),
    "hub_node_id_reserved": ("the stored node id is the Hub's own", "remove the node_id file, then register"),
    "node_suspended": ("this node is suspended", "that is final: do not retry or register another; ask EvoMap"),
    "node_dead": ("it has retired this node", "see your account page"),
    "unknown_node": ("it does not know this node", "move the stored node_id and node_secret away, then register"),
    "node_id_already_claimed": ("another account owns this node id", "reset its secret on that account's page"),
    "rotation_requires_current_secret": ("a new secret needs the current one", "reset it on your account page"),
    "force_update": ("it finds this client too old", "upgrade gitevolve"),
    "bundle_required": ("it takes a Gene only together with its Capsule", OUR_FAULT),
    "asset_id_mismatch": ("it computed another hash for an asset", OUR_FAULT),
    "capsule_asset_id_verification_failed": ("it computed another hash for the Capsule", OUR_FAULT),
    "already_published": ("this gene is already published", "there is nothing more to do"),
    "gene_strategy_required": ("the gene's strategy is too short", REWORD),
    "gene_validation_required": ("the gene has no validation command", NODE_COMMAND),
    "validation_command_dangerous": ("it finds a validation command unsafe", NODE_COMMAND),
    "validation_cmd_trivial": ("a validation command checks nothing", NODE_COMMAND),
    "validation_quality_empty": ("the validation asserts nothing", NODE_COMMAND),
    "content_quality_low": ("it finds the capsule's text too thin", REWORD),
    "blast_radius_zero": ("the capsule changes no lines", "publish a lesson that came from a commit"),
    "trace_under_covers_strategy": ("the capsule's trace covers too little of the strategy", REWORD),
    "intent_drift": ("the capsule's trace does not match the strategy", REWORD),
    "asset_not_found": ("it has no such asset", "`git evolve hub search` lists asset ids"),
    "task_not_open": ("the task is no longer open", "`git evolve hub tasks` lists the open ones"),
    "reputation_too_low": ("this node's reputation is too low for the task", "choose another"),
    "insufficient_model_tier": ("the task asks for a stronger model than this node declares", "choose another"),
    "mailbox_asset_submit_disabled": ("it takes no assets by mailbox", "use `git evolve hub publish`"),
}
CURES_BY_STATUS: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: f"the credentials were not accepted: {REGISTER}",
    HTTPStatus.PAYMENT_REQUIRED: "check the credits on your account page",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "send less at a time",
    HTTPStatus.UPGRADE_REQUIRED: "upgrade gitevolve",
}
REFUSING_WORDS = ("rejected", "reject", "refused", "error", "unknown_node")
SUCCESS_FLAGS = ("ok", "valid", "recorded", "success")
# Where a reply may say why, the likeliest first.
REASON_KEYS = ("error", "error.code", "error.message", "code", "reason", "message", "correction.problem", "status")
REASON_WIDTH = 300


def is_refusal(reply: ForeignRecord) -> bool:
    if reply.get("error"):
        return True
    if any(reply.get(flag) is False for flag in SUCCESS_FLAGS):
        return True
    return reply.word("status") in REFUSING_WORDS or reply.word("decision") in REFUSING_WORDS


def explain_refusal(who: str, status: int, reply: ForeignRecord) -> EvolveError:
    """Return an error that says what the Hub or the Proxy refused, and the way out."""
    reasons = keep_distinct(reply.text(key, REASON_WIDTH) for key in REASON_KEYS)
    quoted = f': "{reasons[0]}"' if reasons else ""
    code = _find_code(reply, reasons)
    if code:
        meaning, cure = CODES[code]
        cause = f"the Hub refused: {meaning} ({code})"
    elif status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        cause = f"the {who} failed (HTTP {status}){quoted}"
        cure = "try again later"
    else:
        cause = f"the {who} refused (HTTP {status}){quoted}"
        cure = CURES_BY_STATUS.get(status, "")

    advice = reply.text("correction.fix", REASON_WIDTH)
    if advice:
        cure = join_present("; ", cure, f'the Hub suggests: "{advice}"')
    return EvolveError(cause, cure)


def _find_code(reply: ForeignRecord, reasons: list[str]) -> str | None:
    # The Proxy passes on the Hub's code inside a sentence, so codes are looked for among the words.
    for word in re.findall(r"\w+", " ".join(reasons)):
        if word in CODES:
            return str(word)
    if reply.get("force_update"):
        return "force_update"
    return None
