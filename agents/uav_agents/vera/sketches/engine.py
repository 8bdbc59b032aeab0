"""The base model with an adapter merged in, run by CTranslate2. It stays in float32: int8 changes its answers."""

import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import safetensors.numpy
import sentencepiece
from ctranslate2.specs import Activation, TransformerSpec

from uav_agents.vera.proposer import Proposal
from uav_agents.vera.sketches.base_model import END, HEADS, LAYERS, START, UNKNOWN, Adapter, base_folder, stacked

_FARTHEST = 128


class Engine:
    def __init__(self, adapter_path: Path) -> None:
        folder = base_folder()
        self._tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(folder / "spiece.model"))
        pieces = self._tokenizer.id_to_piece(list(range(self._tokenizer.vocab_size())))
        spec = _specification(
            safetensors.numpy.load_file(folder / "model.safetensors"), Adapter.load(adapter_path), pieces
        )
        with tempfile.TemporaryDirectory() as merged:
            spec.save(merged)
            self._translator = ctranslate2.Translator(merged, compute_type="float32", intra_threads=1)

    def tokens(self, text: str) -> list[str]:
        return [*self._tokenizer.encode(text, out_type=str), END]

    def best(self, text: str, count: int, most_words: int) -> list[Proposal]:
        (result,) = self._translator.translate_batch(
            [self.tokens(text)],
            beam_size=count,
            num_hypotheses=count,
            length_penalty=0,
            return_scores=True,
            max_input_length=0,
            max_decoding_length=most_words,
        )
        scored = zip(result.hypotheses, result.scores, strict=True)
        return [Proposal(" ".join(words), math.exp(score)) for words, score in scored]

    def score(self, text: str, outputs: Sequence[str]) -> list[float]:
        targets = [output.split() for output in outputs]
        results = self._translator.score_batch([self.tokens(text)] * len(targets), targets, max_input_length=0)
        return [math.exp(sum(result.log_probs)) for result in results]


def _specification(weights: dict[str, Any], adapter: Adapter, pieces: list[str]) -> Any:
    def merged(name: str) -> Any:
        update = adapter.tensors[f"{name}.up"] @ adapter.tensors[f"{name}.down"]
        return np.concatenate([weights[part] for part in stacked(name)]) + update

    def fill_attention(attention: Any, at: str, module: str, maps: Sequence[str]) -> None:
        attention.queries_scale = 1.0
        attention.layer_norm.gamma = weights[f"{at}.layer_norm.weight"]
        for linear, name in zip(attention.linear, maps, strict=True):
            linear.weight = merged(f"{at}.{module}.{name}")

    spec = TransformerSpec.from_config(
        LAYERS, HEADS, activation=Activation.GELUTanh, ffn_glu=True, relative_attention_bias=True, rms_norm=True
    )
    spec.encoder.embeddings[0].weight = weights["shared.weight"][: len(pieces)]
    spec.decoder.embeddings.weight = adapter.tensors["embedding"]
    spec.decoder.projection.weight = adapter.tensors["head"]
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = False
        stack.layer_norm.gamma = weights[f"{side}.final_layer_norm.weight"]
        bias = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        for number, layer in enumerate(stack.layer):
            at = f"{side}.block.{number}.layer"
            fill_attention(layer.self_attention, f"{at}.0", "SelfAttention", ("q+k+v", "o"))
            layer.self_attention.relative_attention_bias = bias
            layer.self_attention.relative_attention_max_distance = np.int32(_FARTHEST)
            if side == "decoder":
                fill_attention(layer.attention, f"{at}.1", "EncDecAttention", ("q", "k+v", "o"))
            at += ".2" if side == "decoder" else ".1"
            layer.ffn.layer_norm.gamma = weights[f"{at}.layer_norm.weight"]
            gate, value = np.split(merged(f"{at}.DenseReluDense.wi_0+wi_1"), 2)
            layer.ffn.linear_0.weight, layer.ffn.linear_0_noact.weight = gate, value
            layer.ffn.linear_1.weight = merged(f"{at}.DenseReluDense.wo")
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(list(adapter.words))
    spec.config.bos_token = spec.config.decoder_start_token = START
    spec.config.eos_token, spec.config.unk_token = END, UNKNOWN
    spec.validate()
    spec.optimize()
    return spec
