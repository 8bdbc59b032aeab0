"""Chat models: the protocol, a scripted one for tests, and any OpenAI-compatible server."""

from uav_agents.chat.model import ChatModel, Message, ModelTimeout, Reply, ReplyError, ServerError
from uav_agents.chat.scripted import ScriptedModel
from uav_agents.chat.server import ModelSpec, ServerModel

__all__ = [
    "ChatModel",
    "Message",
    "ModelSpec",
    "ModelTimeout",
    "Reply",
    "ReplyError",
    "ScriptedModel",
    "ServerError",
    "ServerModel",
]
