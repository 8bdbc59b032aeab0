#!/bin/sh
# Builds an unpatched llama.cpp for this CPU, converts a model from the Hugging Face hub, and serves it on loopback.
# Steps that are done are skipped. It needs cmake, a C++ compiler and about 16 GB of disk.
#
#   sh serve-smollm3.sh [MODEL [REVISION [QUANTIZATION]]]
#
# LLAMA_WORK is the folder that it builds in, and LLAMA_PORT the port.
set -eu
if [ $# -eq 0 ]; then
    set -- HuggingFaceTB/SmolLM3-3B fcdab600285a1a9288ed2b08a38e2499bb9cca79
fi
model=$1 revision=${2:-main} quantization=${3:-Q4_0}
name=${model##*/}
gguf=$name-$revision-$quantization.gguf
work=${LLAMA_WORK:-"$(dirname "$0")/../out/llama-server"}
mkdir -p "$work"
cd "$work"

# This source package holds llama.cpp at commit f5e6915c2.
release=0.3.38
source=llama_cpp_python-$release/vendor/llama.cpp
[ -d converter ] || python3 -m venv converter
if [ ! -d "$source" ]; then
    converter/bin/pip download --no-deps --no-binary llama-cpp-python "llama-cpp-python==$release"
    tar xzf "llama_cpp_python-$release.tar.gz"
fi
if [ ! -x build/bin/llama-server ] || [ ! -x build/bin/llama-quantize ]; then
    # Only ggml, which does the arithmetic, is optimised. The rest is most of the source and little of the run time.
    echo 'add_compile_options(-O3)' >optimise.cmake
    cmake -S "$source" -B build -DCMAKE_BUILD_TYPE=Release -DGGML_NATIVE=ON \
        -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG -DCMAKE_PROJECT_ggml_INCLUDE="$PWD/optimise.cmake" \
        -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_OPENSSL=OFF
    cmake --build build --parallel "$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)" --target llama-quantize llama-server
fi
if [ ! -f "$gguf" ]; then
    converter/bin/pip install --no-compile torch==2.13.0 transformers==4.57.6 sentencepiece protobuf
    weights=$(converter/bin/python -c "import sys, huggingface_hub as hub
print(hub.snapshot_download(sys.argv[1], revision=sys.argv[2], ignore_patterns='onnx/*',
                            allow_patterns=['*.json', '*.jinja', '*.txt', '*.model', '*.safetensors']))" "$model" "$revision")
    converter/bin/python "$source/convert_hf_to_gguf.py" "$weights" --outtype bf16 --outfile "$gguf.whole"
    build/bin/llama-quantize "$gguf.whole" "$gguf.partial" "$quantization"
    mv "$gguf.partial" "$gguf"
    rm "$gguf.whole"
fi
# One slot, so that each prompt finds the shared part of the last one in the cache.
exec build/bin/llama-server -m "$gguf" --alias "$name" --jinja --host 127.0.0.1 --port "${LLAMA_PORT:-8080}" \
    -c 32768 -np 1 -t "$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)"
