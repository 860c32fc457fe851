"""The experiments of the DyWA paper."""
