"""Gradients of pictures and of BRDFs with respect to materials and lights, and fits that follow them."""
