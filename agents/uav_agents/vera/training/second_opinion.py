"""Fitting the log-linear model of phrasing, and then the weights with which it and the network are mixed."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch

from uav_agents.vera.embedded.graph import FLAGS, LINKS, ROLES, TAGS
from uav_agents.vera.embedded.network import TaggerNetwork
from uav_agents.vera.embedded.phrasing import KEYS, TABLE, of_units, tag_logits
from uav_agents.vera.embedded.weights import Weights
from uav_agents.vera.training.fit import loss_among, loss_of_each
from uav_agents.vera.training.labels import UNJUDGED, LabelledLesson

_MOST_FEATURES = {"tag": 60_000, "node": 45_000, "link": 90_000}
_TAGGED_LESSONS = 16_000
_PASSES, _BATCH, _RATE, _DROPOUT = 3, 1024, 0.25, 0.3


def fit_phrasing(examples: Sequence[LabelledLesson], seed: int = 0) -> Weights:
    torch.manual_seed(seed)
    possible, roles, flags = (
        torch.from_numpy(np.concatenate([getattr(example, name) for example in examples]))
        for name in ("possible_roles", "roles", "flags")
    )
    judged = [np.argwhere((example.links != UNJUDGED).any(-1)) for example in examples]
    links = torch.from_numpy(
        np.concatenate([e.links[tuple(pairs.T)] for e, pairs in zip(examples, judged, strict=True)])
    )

    def node_loss(logits: Any, rows: slice) -> Any:
        of_roles = logits[:, : len(ROLES)].masked_fill(~possible[rows], -1e9)
        return loss_among(of_roles, roles[rows]) + loss_of_each(logits[:, len(ROLES) :], flags[rows])

    nodes = [example.phrasing.of_node(index) for example in examples for index in range(len(example.roles))]
    pairs = [e.phrasing.of_link(*pair) for e, own in zip(examples, judged, strict=True) for pair in own.tolist()]
    tagged = examples[:_TAGGED_LESSONS]
    units = [features for example in tagged for features in of_units(example.phrasing.units)]
    tags = torch.from_numpy(np.concatenate([example.tags[example.pieces.starts[:-1]] for example in tagged]))
    return {
        **_fit_table("tag", units, len(TAGS), lambda logits, rows: loss_among(logits, tags[rows])),
        **_fit_table("node", nodes, len(ROLES) + len(FLAGS), node_loss),
        **_fit_table("link", pairs, len(LINKS), lambda logits, rows: loss_of_each(logits, links[rows])),
    }


def _fit_table(name: str, rows: list[list[int]], outputs: int, loss: Callable[[Any, slice], Any]) -> Weights:
    """Over the commonest features. Some are hidden at each step, so that no wording is learnt by one alone."""
    features, edges = np.fromiter(chain.from_iterable(rows), np.uint32), np.cumsum([0, *map(len, rows)])
    distinct, counts = np.unique(features, return_counts=True)
    keys = np.sort(distinct[np.argsort(-counts, kind="stable")[: _MOST_FEATURES[name]]])
    places = np.searchsorted(keys, features).clip(max=len(keys) - 1)
    known, indices = torch.from_numpy(keys[places] == features), torch.from_numpy(places)
    table = torch.zeros(len(keys), outputs, requires_grad=True)
    optimiser = torch.optim.Adagrad([table], lr=_RATE, initial_accumulator_value=1.0, fused=True)
    for first, stop in list(pairwise([*range(0, len(rows), _BATCH), len(rows)])) * _PASSES:
        own = slice(edges[first], edges[stop])
        shown = known[own] * (torch.rand(own.stop - own.start) > _DROPOUT) / (1 - _DROPOUT)
        offsets = torch.from_numpy(edges[first:stop] - edges[first])
        logits = torch.nn.functional.embedding_bag(indices[own], table, offsets, mode="sum", per_sample_weights=shown)
        optimiser.zero_grad()
        loss(logits, slice(first, stop)).backward()
        optimiser.step()
    return {KEYS.format(name): keys, TABLE.format(name): table.detach().numpy()}


def fit_mix(weights: Weights, unseen: Sequence[LabelledLesson]) -> Weights:
    """For tags, roles, flags and links: what the network's logits count for, and the phrasing's. It also calibrates."""
    network, opinions = TaggerNetwork(weights), []
    for example in unseen:
        hidden = network.encode_one(example.pieces)
        roles, flags, links = (part[0] for part in network.relate(hidden, *(part[None] for part in example.mentions)))
        nodes, linked = example.phrasing.logits(weights)
        tags = network.tags(hidden)[0]
        worded = np.zeros_like(tags)
        worded[example.pieces.starts[:-1]] = tag_logits(example.phrasing.units, weights)
        pairs = ((tags, worded), (roles, nodes[:, : len(ROLES)]), (flags, nodes[:, len(ROLES) :]), (links, linked))
        opinions.append([np.stack(pair, -1).reshape(-1, pair[0].shape[-1], 2) for pair in pairs])
    logits = [torch.from_numpy(np.concatenate(part)).float() for part in zip(*opinions, strict=True)]
    right_tags, possible, right_roles, right_flags, right_links = (
        torch.from_numpy(np.concatenate([getattr(e, name).reshape(-1, getattr(e, name).shape[-1]) for e in unseen]))
        for name in ("tags", "possible_roles", "roles", "flags", "links")
    )
    mix = torch.full((4, 2), 0.5, requires_grad=True)
    optimiser = torch.optim.LBFGS([mix], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> Any:
        optimiser.zero_grad()
        tags, roles, flags, links = (part @ shares for part, shares in zip(logits, mix, strict=True))
        total = loss_among(tags, right_tags) + loss_among(roles.masked_fill(~possible, -1e9), right_roles)
        total = (total + loss_of_each(flags, right_flags) + loss_of_each(links, right_links)) / len(unseen)
        total.backward()
        return total

    optimiser.step(loss)
    return {"mix": mix.detach().numpy()}
