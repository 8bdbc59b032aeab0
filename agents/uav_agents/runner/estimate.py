"""What a run will ask of a model, worked out with no server."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

from uav_agents.agent import Settings
from uav_agents.chat import ReplyError, ScriptedModel
from uav_agents.registry import build_agent
from uav_agents.runner.run import Run

_SAMPLED_TASKS = 12
_TOKEN = re.compile(r"[^\W\d_]{1,6}|\d{1,3}|\S")
_TEMPLATE_TOKENS = 4


@dataclass(frozen=True)
class TokenEstimate:
    tasks: int
    prompt_tokens: int
    """Of a task's first prompt, on average."""
    most_replies: int
    most_reply_tokens: int

    def totals(self, replies: int) -> tuple[int, int]:
        """Tokens read and written, were each task to take that many replies of the greatest length."""
        earlier = self.most_reply_tokens * replies * (replies - 1) // 2
        return self.tasks * (replies * self.prompt_tokens + earlier), self.tasks * replies * self.most_reply_tokens

    def describe(self, prices: tuple[float, float] | None = None) -> str:
        """`prices` are those of a million tokens, read and written."""
        if not self.prompt_tokens:
            return f"{self.tasks} tasks to answer, with no request to a model."
        lines = [f"{self.tasks} tasks to answer; a first prompt has about {self.prompt_tokens:,} tokens."]
        for replies in sorted({1, self.most_replies}):
            read, written = self.totals(replies)
            cost = f": up to {(read * prices[0] + written * prices[1]) / 1e6:,.2f} at your prices" if prices else ""
            when = "one reply a task" if replies == 1 else f"the most that the budget allows, {replies} replies a task"
            lines.append(f"With {when}, about {read:,} tokens are read and at most {written:,} written{cost}.")
        return "\n".join(lines)


def estimate_tokens(run: Run) -> TokenEstimate:
    """Builds the first prompts of some of the tasks that remain, and counts their pieces: no tokenizer is at hand."""
    settings, model = run.settings, ScriptedModel(ReplyError("this is only an estimate"))
    tasks, budget = run.remaining(), settings.budget
    agent = build_agent(settings.agent, Settings(model, budget, run.load_examples(), settings.seed, run.data_version))
    counts = []
    for task in tasks[:: max(len(tasks) // _SAMPLED_TASKS, 1)][:_SAMPLED_TASKS]:
        model.calls.clear()
        with suppress(ReplyError):
            agent.solve(task)
        counts += [_tokens([message.content for message in call]) for call in model.calls[:1]]
    most_replies = getattr(agent, "most_replies", 1 + budget.llm_repairs)
    return TokenEstimate(len(tasks), round(fmean(counts or [0])), most_replies, budget.max_new_tokens)


def _tokens(texts: Sequence[str]) -> int:
    return sum(_TEMPLATE_TOKENS + len(_TOKEN.findall(text)) for text in texts)
