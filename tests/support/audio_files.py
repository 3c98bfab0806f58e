"""Audio saved in the ways that people have it."""

import io
import struct

import av
import numpy as np


def encoded(samples, container_format, codec, rate=16000, layout="mono", *, at=16000, **options):
    """Takes mono floats at the rate `at`, and gives every channel the same."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container_format, options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout=layout)
        channels = np.repeat(samples, stream.layout.nb_channels).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(channels[None], format="flt", layout=layout)
        frame.sample_rate, frame.pts = at, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def wav(samples, *, rate=16000, bits=None, size=None):
    """Any array of (samples, channels), with a header that may say anything."""
    channels = 1 if samples.ndim == 1 else samples.shape[1]
    block = channels * samples.itemsize
    tag = 3 if samples.dtype.kind == "f" else 1
    form = (tag, channels, rate, rate * block, block, bits or 8 * samples.itemsize)
    size = samples.nbytes if size is None else size
    header = (b"RIFF", min(size + 36, 2**32 - 1), b"WAVEfmt ", 16, *form, b"data", size)
    return struct.pack("<4sI8sIHHIIHH4sI", *header) + samples.tobytes()
