"""Adapters for TensorFlow and PyTorch. Each imports its framework only when it is used."""
