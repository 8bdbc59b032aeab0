# vllm serve --config qwen3-8b.yaml
# Four 24 GB cards as two replicas. On one card, 16 GB of weights would leave little room for 32k tokens of cache.
model: Qwen/Qwen3-8B
revision: b968826d9c46dd6066d109eabc6255188de91218
host: 127.0.0.1
port: 8000
dtype: bfloat16
tensor-parallel-size: 2
data-parallel-size: 2
max-model-len: 32768
gpu-memory-utilization: 0.9
reasoning-parser: qwen3
generation-config: vllm  # or the model's own top_k would change the registered sampling
