"""From a profile to a build folder: quantize, pack and firmware, each a cached step."""
