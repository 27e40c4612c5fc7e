"""The lab, worked through its page in Chromium. Expected pictures come from the Python API.

This is a package so that its tests share one server and one browser, which stop when the last has run.
"""
