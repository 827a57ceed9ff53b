"""The programs behind ./dev."""
