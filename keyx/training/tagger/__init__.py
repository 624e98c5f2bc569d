"""Trains the tagger in torch and exports it to ONNX."""
