"""The compiled modules. Each has `ffi` and `lib`, made from its C headers when it is built."""
