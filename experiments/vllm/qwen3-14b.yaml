# vllm serve --config qwen3-14b.yaml
# Four 24 GB cards as one replica. On two, 30 GB of weights would leave cache for only a few long prompts.
model: Qwen/Qwen3-14B
revision: 40c069824f4251a91eefaf281ebe4c544efd3e18
host: 127.0.0.1
port: 8000
dtype: bfloat16
tensor-parallel-size: 4
data-parallel-size: 1
max-model-len: 32768
gpu-memory-utilization: 0.9
reasoning-parser: qwen3
generation-config: vllm  # or the model's own top_k would change the registered sampling
