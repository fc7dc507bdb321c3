"""Runs each NAME.tflite in a folder on the raw elements in NAME.in, and writes NAME.out.

The inputs of one step follow each other, then those of the next; so do the outputs.
TFLite Micro runs the model, or LiteRT's reference kernels if the name ends in `.litert`.
A model that the oracle refuses gets no output.
"""

import io
import multiprocessing
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import interpreter as litert  # type: ignore[import-untyped]
from tflite_micro.python.tflite_micro import runtime  # type: ignore[import-untyped]

Details = dict[str, Any]
Step = Callable[[Callable[[Details], np.ndarray]], list[np.ndarray]]


def on_micro(model: bytes) -> Step:
    network = runtime.Interpreter.from_bytes(model, arena_size=1 << 20)
    main = runtime.convert_bytearray_to_object(model).subgraphs[0]

    def step(read: Callable[[Details], np.ndarray]) -> list[np.ndarray]:
        for position in range(len(main.inputs)):
            network.set_input(read(network.get_input_details(position)), position)
        network.invoke()
        return [network.get_output(position) for position in range(len(main.outputs))]

    return step


def on_litert(model: bytes) -> Step:
    network = litert.Interpreter(
        model_content=model,
        experimental_op_resolver_type=litert.OpResolverType.BUILTIN_REF,
    )
    network.allocate_tensors()

    def step(read: Callable[[Details], np.ndarray]) -> list[np.ndarray]:
        for details in network.get_input_details():
            network.set_tensor(details["index"], read(details))
        network.invoke()
        return [
            network.get_tensor(details["index"])
            for details in network.get_output_details()
        ]

    return step


def run(path: Path) -> None:
    step = (on_litert if path.stem.endswith(".litert") else on_micro)(path.read_bytes())
    given = path.with_suffix(".in").read_bytes()
    stream = io.BytesIO(given)

    def read(details: Details) -> np.ndarray:
        array = np.empty(details["shape"], details["dtype"])
        return np.frombuffer(stream.read(array.nbytes), array.dtype).reshape(
            array.shape
        )

    outputs: list[bytes] = []
    while stream.tell() < len(given):
        outputs += [output.tobytes() for output in step(read)]
    path.with_suffix(".out").write_bytes(b"".join(outputs))


if __name__ == "__main__":
    for model_path in sorted(Path(sys.argv[1]).glob("*.tflite")):
        # A kernel that refuses its parameters may abort.
        process = multiprocessing.get_context("fork").Process(
            target=run, args=(model_path,), name=model_path.name
        )
        process.start()
        process.join()
