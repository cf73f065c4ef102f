# The Vulkan layer.
