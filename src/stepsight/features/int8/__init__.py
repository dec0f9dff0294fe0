"""SigLIP 2 on ONNX Runtime with 8-bit arithmetic and token merging: the default on a CPU. It needs no PyTorch."""
