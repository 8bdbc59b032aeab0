# vllm serve --config deepseek-r1-distill-qwen-14b.yaml
# Four 24 GB cards as one replica. On two, 30 GB of weights would leave cache for only a few long prompts.
model: deepseek-ai/DeepSeek-R1-Distill-Qwen-14B
revision: 1df8507178afcc1bef68cd8c393f61a886323761
host: 127.0.0.1
port: 8000
dtype: bfloat16
tensor-parallel-size: 4
data-parallel-size: 1
max-model-len: 32768
gpu-memory-utilization: 0.9
reasoning-parser: deepseek_r1
generation-config: vllm  # or the model's own top_k would change the registered sampling
