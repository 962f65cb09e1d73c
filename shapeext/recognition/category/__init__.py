"""Few-shot detection of categories: whitened features vote, and whitened templates with parts verify."""
