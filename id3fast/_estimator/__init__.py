"""What the public faces share: each method here chains the stages, and holds no rule itself."""
