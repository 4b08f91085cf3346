"""A random survival forest (Ishwaran et al., 2008) that splits on histograms."""
