"""The baselines that fine-tune a model: RLVF and RoboInstruct."""
