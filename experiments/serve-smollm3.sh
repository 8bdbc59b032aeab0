#!/bin/sh
# Builds an unpatched llama.cpp for this CPU, converts SmolLM3-3B, and serves it on loopback. Steps that are done are
# skipped. It needs git, cmake, a C++ compiler and about 20 GB of disk. This script has not been run.
set -eu
work=${1:-"$(dirname "$0")/../out/smollm3-server"}
release=b9222
model=SmolLM3-3B-Q4_0.gguf
mkdir -p "$work"
cd "$work"

[ -d llama.cpp ] || git clone --depth 1 --branch "$release" https://github.com/ggml-org/llama.cpp
if [ ! -x build/bin/llama-server ] || [ ! -x build/bin/llama-quantize ]; then
    cmake -S llama.cpp -B build -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON
    cmake --build build --parallel "$(getconf _NPROCESSORS_ONLN)" --target llama-server llama-quantize
fi
if [ ! -f "$model" ]; then
    python3 -m venv converter
    converter/bin/pip install -r llama.cpp/requirements/requirements-convert_hf_to_gguf.txt
    converter/bin/python -c "import huggingface_hub as hub
hub.snapshot_download('HuggingFaceTB/SmolLM3-3B', local_dir='weights', ignore_patterns='onnx/*')"
    converter/bin/python llama.cpp/convert_hf_to_gguf.py weights --outtype bf16 --outfile whole.gguf
    build/bin/llama-quantize whole.gguf partial.gguf Q4_0
    mv partial.gguf "$model"
    rm whole.gguf
fi
python3 -c "import hashlib, sys
print('Q4_0 GGUF, sha256', hashlib.file_digest(open(sys.argv[1], 'rb'), 'sha256').hexdigest())" "$model"
# One slot, so that each prompt finds the shared part of the last one in the cache.
exec build/bin/llama-server -m "$model" --alias SmolLM3-3B --jinja --host 127.0.0.1 --port 8080 -c 32768 -np 1
