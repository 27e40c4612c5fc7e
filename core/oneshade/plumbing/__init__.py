"""The plumbing that plugins have no need of. What they may use stands in modules beside this package."""
