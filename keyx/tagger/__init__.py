"""The attentive tagger of Passon et al. (2019), extended, and served through ONNX Runtime."""
