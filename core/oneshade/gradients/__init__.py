"""Gradients of pictures and of BRDFs, and fits that follow them. The renderer meets it as a service."""
