"""Whole PyTorch programs through torch_npu, beside the same PyTorch on its own CPU back end."""
