"""What Trodden learns from a search log. Each feature has a builder, a reader and kernels."""
