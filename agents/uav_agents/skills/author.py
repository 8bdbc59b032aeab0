"""The model as the author of plans, rules and contracts. Every method asks through this, with one system prompt."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from pydantic import RootModel

from uav_agents.chat import ChatModel, Message, ModelTimeout, Reply, ReplyError
from uav_agents.prompt import Prompt
from uav_agents.skills.plan import Plan, parse_plan
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.printer import domain_text, expression_text
from uav_agents.skills.smv.syntax import SmvError

PROMPT = Prompt.beside(__file__)

_MOST_CHARS = {"thought": 120, "critique": 200, "instructions": 320}
"""Of each kind of prose, when replies are constrained: a small model does not stop by itself."""
_MOST_ARMS = 6
_MOST_LITERALS = 3

S = TypeVar("S")
T = TypeVar("T")


class _TextFields(RootModel[dict[str, str]]):
    pass


class PlanDraft(NamedTuple):
    """What the model offered as a plan: `plan` if it is one, and otherwise `error`."""

    text: str
    plan: Plan | None
    error: str | None
    dialogue: tuple[Message, ...] = ()


def read_draft(text: str, platform: Platform) -> PlanDraft:
    try:
        return PlanDraft(text, parse_plan(text, platform), None)
    except SmvError as error:
        return PlanDraft(text, None, f"Not a valid plan: {error}.")


class Author:
    """With `constrained`, the server may write only well-formed plans and rules in the platform's vocabulary."""

    def __init__(self, model: ChatModel, platform: Platform, *, constrained: bool = True) -> None:
        self.model, self.platform = model, platform
        self.calls, self.seconds = 0, 0.0
        self.system = system_message(platform, constrained=constrained)
        self._limits: dict[str, dict[str, object]] = {}
        if constrained:
            self._limits = {key: {"maxLength": most} for key, most in _MOST_CHARS.items()}
            self._limits |= {"plan": {"pattern": plan_pattern(platform)}, "rule": {"pattern": rule_pattern(platform)}}

    def ask(self, dialogue: Sequence[Message], *keys: str, sample: int = 0) -> tuple[str, Message]:
        """The last of `keys` in the reply, and the whole reply. Raises ReplyError when that is missing or late."""
        reply = self._reply(dialogue, keys, sample)
        return _field(reply, keys[-1]), Message("assistant", reply.text)

    def _reply(self, dialogue: Sequence[Message], keys: Sequence[str], sample: int) -> Reply:
        fields = {key: {"type": "string", **self._limits.get(key, {})} for key in keys}
        schema = {"type": "object", "properties": fields, "required": list(keys), "additionalProperties": False}
        self.calls += 1
        try:
            reply = self.model.chat([self.system, *dialogue], schema=schema, sample=sample)
        except ModelTimeout as error:
            raise ReplyError(str(error)) from None
        self.seconds += reply.seconds
        return reply

    def each(self, write: Callable[[S], T], items: Iterable[S]) -> list[T]:
        """For requests that do not depend on one another, so that a subclass may put them together."""
        return [write(item) for item in items]

    def prose(self, key: str, request: str, *, sample: int = 0) -> str | None:
        try:
            return self.ask([Message("user", request)], key, sample=sample)[0]
        except ReplyError:
            return None

    def draft(
        self,
        task: str,
        guidance: str = "",
        rule: str | None = None,
        *,
        examples: Sequence[tuple[str, str]] = (),
        thinking: bool = False,
        sample: int = 0,
    ) -> PlanDraft:
        """`examples` are pairs of a task and its plan."""
        dialogue = []
        for shown, plan in examples:
            dialogue += [request_for(shown, guidance, rule), Message("assistant", json.dumps({"plan": plan}))]
        return self._draft((*dialogue, request_for(task, guidance, rule)), thinking, sample)

    def redraft(self, draft: PlanDraft, observation: str, *, thinking: bool = False) -> PlanDraft:
        again = Message("user", PROMPT.part("plan_again", observation=observation))
        return self._draft((*draft.dialogue, again), thinking)

    def _draft(self, dialogue: tuple[Message, ...], thinking: bool, sample: int = 0) -> PlanDraft:
        """The dialogue keeps a reply that holds no plan, too: it is what the model is corrected on."""
        reply = Reply(text="")
        try:
            reply = self._reply(dialogue, ("thought", "plan") if thinking else ("plan",), sample)
            draft = read_draft(_field(reply, "plan"), self.platform)
        except ReplyError as error:
            draft = PlanDraft("", None, f"No plan: {error}.")
        return draft._replace(dialogue=(*dialogue, Message("assistant", reply.text or "{}")))


def _field(reply: Reply, key: str) -> str:
    if not (answer := reply.parse(_TextFields).root.get(key, "").strip()):
        raise ReplyError(f"the reply has no {key}")
    return answer


def system_message(platform: Platform, *, constrained: bool) -> Message:
    """The whole plan language is described only where a reply may use it."""

    def declared(names: Iterable[str]) -> list[str]:
        return [f"{name} : {domain_text(platform.variables[name])}" for name in names]

    plant = platform.plant_module
    text = PROMPT.part(
        "system",
        platform=platform,
        sensors=declared(platform.calm),
        variables=declared(plant.variables),
        definitions=[f"{name} := {' '.join(expression_text(e).split())}" for name, e in plant.definitions.items()],
        constrained=constrained,
    )
    return Message("system", text)


def request_for(task: str, guidance: str = "", rule: str | None = None) -> Message:
    return Message("user", PROMPT.part("plan", task=task, guidance=guidance, rule=rule))


def _one_of(options: Sequence[object]) -> str:
    return "(" + "|".join(map(str, options)) + ")"


def plan_pattern(platform: Platform) -> str:
    """Plans of one `case`, without memory. It fixes the form and the names, and favours no guard or action."""
    literals = [f"!?{name}" for name in platform.propositions if name not in platform.actions]
    for name, domain in platform.variables.items():
        if isinstance(domain, range):
            literals.append(f"{name} (<|<=|=|!=|>=|>) -?[0-9]{{1,{len(str(max(-domain[0], domain[-1])))}}}")
        elif domain != s.BOOLEAN:
            literals.append(f"{name} !?= {_one_of(domain)}")
    literal, action = _one_of(literals), _one_of(platform.actions)
    arm = f"{literal}( [&|] {literal}){{0,{_MOST_LITERALS - 1}}} : {action}; "
    return rf"^next\(act\) := case ({arm}){{1,{_MOST_ARMS}}}TRUE : {action}; esac;$"


def rule_pattern(platform: Platform) -> str:
    """An invariant, a goal or a response."""
    literal = f"!?{_one_of(list(platform.propositions))}"
    return rf"^[GF]\({literal}( [&|] {literal})?( -> [XF] {literal})?\)$"
