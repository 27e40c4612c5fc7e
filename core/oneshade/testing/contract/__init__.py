"""The contract suite: tests that every backend's device must pass.

Run it with `pytest --pyargs oneshade.testing.contract --osh-backend NAME`.
"""
