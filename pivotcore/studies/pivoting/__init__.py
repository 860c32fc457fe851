"""The experiments of the pivoting paper (Shirai, Ota, Jha and Romeres, 2025), one study a file."""
