"""The float model, its importers and its ONNX reference."""
