"""A chat completion as a Reply: the answer without the thinking, and the likelihoods of its first token."""

import math
from collections.abc import Sequence
from typing import Any

from uav_agents.chat.model import Reply

_MARKS = " \n\"'`*(.:)"


def reply_of(response: Any, seconds: float) -> Reply:
    choice = response.choices[0]
    truncated, content = choice.finish_reason == "length", choice.message.content or ""
    if not content.strip() and not truncated:
        # A server that expects thinking files all of a reply as that when the model writes no closing tag.
        content = getattr(choice.message, "reasoning", None) or getattr(choice.message, "reasoning_content", None) or ""
    text = without_thinking(content)
    return Reply(
        text=text,
        tokens=response.usage.total_tokens if response.usage else 0,
        seconds=seconds,
        truncated=truncated,
        likelihoods=likelihoods_of(text, choice.logprobs.content or ()) if choice.logprobs else {},
    )


def without_thinking(content: str) -> str:
    """Thinking may come inline, even with no opening tag; thinking that never closes leaves no answer."""
    answer = content.rpartition("</think>")[2].partition("<think>")[0]
    return answer.strip().encode(errors="replace").decode()


def likelihoods_of(text: str, tokens: Sequence[Any]) -> dict[str, float]:
    """The alternatives at the answer's first token that is more than a mark. It comes after any thinking."""
    offset = "".join(token.token for token in tokens).rfind(text) if text else -1
    found: dict[str, float] = {}
    for token in tokens if offset >= 0 else ():
        offset -= len(token.token)
        if offset < 0 and token.token.strip(_MARKS):
            for option in token.top_logprobs or ():
                word = option.token.strip(_MARKS)
                found[word] = found.get(word, 0.0) + math.exp(min(option.logprob, 0.0))
            break
    return found
