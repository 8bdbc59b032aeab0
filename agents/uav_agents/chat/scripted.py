"""A model that says what it was told to, for tests."""

from collections.abc import Sequence

from uav_agents.chat.model import JsonSchema, Message, Reply


class ScriptedModel:
    """Gives its replies in turn and then repeats the last; an exception among them is raised."""

    name = "scripted"

    def __init__(self, *replies: str | Reply | Exception) -> None:
        self.replies = replies
        self.calls: list[tuple[Message, ...]] = []

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: JsonSchema | None = None,
        sample: int = 0,
        likelihoods: bool = False,
    ) -> Reply:
        reply = self.replies[min(len(self.calls), len(self.replies) - 1)]
        self.calls.append(tuple(messages))
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, Reply):
            return reply
        words = sum(len(text.split()) for text in (reply, *(message.content for message in messages)))
        return Reply(text=reply, tokens=words)
