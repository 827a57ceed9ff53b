"""Makes a model smaller and faster at some cost in precision, or takes in one that already is.

| Module | Job |
| --- | --- |
| `operators` | The integer layers, as operators |
| `rounding` | Floats to integers and scales |
| `calibration` | What sample inputs show about each layer |
| `quantizer` | Swaps lowered float layers, and embeddings, for integer ones |
| `torchao_graphs` | Finds the layers of a model that torchao has quantized |
| `eager_steps` | Keeps the rest of such a model to eager's answers |
| `float16` | Stores the floats that remain in half the bytes |
"""
