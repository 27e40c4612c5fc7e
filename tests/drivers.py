"""The targets that a machine with Mesa and Chromium has."""

FIVE = (
    "vulkan:lavapipe",
    "webgpu:lavapipe",
    "vulkan:swiftshader",
    "webgpu:swiftshader",
    "browser:swiftshader",
)
