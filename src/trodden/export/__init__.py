"""A model's suggestions in the formats of other engines and tools."""
