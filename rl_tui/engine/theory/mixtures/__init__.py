"""The replica theory of a Gaussian mixture whose labels depend on the cluster alone."""
