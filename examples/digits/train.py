"""Trains a small network on 8x8 handwritten digits, and exports it in 8-bit integers.

Needs numpy, onnx and scikit-learn, which bundles the data. Writes its files beside itself.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from sklearn.datasets import load_digits  # type: ignore[import-untyped]

# Doubles hold the integer network's values exactly, so one evaluator serves both networks.
Array = NDArray[np.float64]

HELD_OUT = 360
SAMPLES = 32
EPOCHS = 30
BATCH = 32
LEARNING_RATE = 0.05
MOMENTUM = 0.9
WHITE = 16  # the largest value of a pixel
SHIFT = 16  # a requantisation divides by 2**SHIFT


def per_channel(values: Array, rank: int) -> Array:
    """Shapes one value for each channel to broadcast against a batch of the given rank."""
    return values.reshape(-1, *[1] * (rank - 2))


def convolve(x: Array, weight: Array) -> Array:
    """Convolves NCHW images, padded to keep their size."""
    y: Array = np.einsum("nchwij,ocij->nohw", windows(x, weight.shape[-1]), weight, optimize=True)
    return y


def windows(x: Array, size: int) -> Array:
    border = (size // 2, size // 2)
    padded = np.pad(x, [(0, 0), (0, 0), border, border])
    return sliding_window_view(padded, (size, size), axis=(2, 3))


def max_pool(x: Array) -> Array:
    batch, channels, height, width = x.shape
    pooled: Array = x.reshape(batch, channels, height // 2, 2, width // 2, 2).max(axis=(3, 5))
    return pooled


@dataclass
class Conv:
    """A convolution and a bias. A depthwise one is trained with its other weights held at 0."""

    name: str
    weight: Array
    bias: Array
    depthwise: bool = False

    def multiply(self, x: Array, weight: Array) -> Array:
        return convolve(x, weight)

    def gradients(self, x: Array, dy: Array) -> tuple[Array, Array]:
        """The gradients of the input and of the weights."""
        patches = windows(x, self.weight.shape[-1])
        dw = np.einsum("nchwij,nohw->ocij", patches, dy, optimize=True)
        return convolve(dy, self.weight.swapaxes(0, 1)[..., ::-1, ::-1]), dw * (self.weight != 0)

    def export(self, graph: "Graph", weight: Array) -> None:
        size = weight.shape[-1]
        graph.append(
            "Conv",
            self.name,
            {"weight": weight.sum(axis=1, keepdims=True) if self.depthwise else weight},
            kernel_shape=[size, size],
            pads=[size // 2] * 4,
            strides=[1, 1],
            dilations=[1, 1],
            group=len(weight) if self.depthwise else 1,
        )


@dataclass
class Classifier:
    """A 2x2 max pool, then a dense layer."""

    name: str
    weight: Array
    bias: Array

    def multiply(self, x: Array, weight: Array) -> Array:
        return max_pool(x).reshape(len(x), -1) @ weight.T

    def gradients(self, x: Array, dy: Array) -> tuple[Array, Array]:
        """The gradients of the input and of the weights."""

        def enlarge(small: Array) -> Array:
            return small.repeat(2, axis=2).repeat(2, axis=3)

        pooled = max_pool(x)
        dx = enlarge((dy @ self.weight).reshape(pooled.shape)) * (x == enlarge(pooled))
        return dx, dy.T @ pooled.reshape(len(x), -1)

    def export(self, graph: "Graph", weight: Array) -> None:
        graph.append("MaxPool", "pool", {}, kernel_shape=[2, 2], strides=[2, 2], pads=[0] * 4)
        graph.append("Reshape", "flatten", {"shape": np.array([1, weight.shape[1]], np.int64)})
        graph.append("Gemm", self.name, {"weight": weight}, transB=1)


Layer = Conv | Classifier


def initial_layers(random: np.random.Generator) -> list[Layer]:
    def weights(*shape: int) -> Array:
        return random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape)

    diagonal = np.eye(8).reshape(8, 8, 1, 1)
    return [
        Conv("conv", weights(8, 1, 3, 3), np.zeros(8)),
        Conv("depthwise", weights(8, 1, 3, 3) * diagonal, np.zeros(8), depthwise=True),
        Conv("pointwise", weights(16, 8, 1, 1), np.zeros(16)),
        Classifier("dense", weights(10, 16 * 4 * 4), np.zeros(10)),
    ]


def activations(layers: list[Layer], images: Array) -> list[Array]:
    """The float network's input, then each layer's output. All but the last have a ReLU."""
    values = [images / WHITE]
    for layer in layers:
        y = layer.multiply(values[-1], layer.weight)
        y += per_channel(layer.bias, y.ndim)
        values.append(y if layer is layers[-1] else np.maximum(y, 0))
    return values


def loss_gradients(layers: list[Layer], images: Array, labels: NDArray[np.int64]) -> list[Array]:
    """The gradient of the mean cross-entropy for each layer's weights and bias, in turn."""
    *inputs, logits = activations(layers, images)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    dy = (odds / odds.sum(axis=1, keepdims=True) - np.eye(10)[labels]) / len(labels)
    gradients: list[Array] = []
    for layer, x in zip(reversed(layers), reversed(inputs), strict=True):
        dx, dw = layer.gradients(x, dy)
        gradients[:0] = [dw, dy.sum(axis=(0, *range(2, dy.ndim)))]
        dy = dx * (x > 0)
    return gradients


def train(images: Array, labels: NDArray[np.int64], random: np.random.Generator) -> list[Layer]:
    """Stochastic gradient descent with momentum, at a rate that falls to zero."""
    layers = initial_layers(random)
    parameters = [array for layer in layers for array in (layer.weight, layer.bias)]
    velocities = [np.zeros_like(array) for array in parameters]
    for epoch in range(EPOCHS):
        rate = LEARNING_RATE * (1 - epoch / EPOCHS)
        for batch in np.array_split(random.permutation(len(images)), len(images) // BATCH):
            gradients = loss_gradients(layers, images[batch], labels[batch])
            for array, velocity, gradient in zip(parameters, velocities, gradients, strict=True):
                velocity[...] = MOMENTUM * velocity - rate * gradient
                array += velocity
    return layers


@dataclass
class IntegerLayer:
    """A layer with int8 weights, followed by Deeploy's RequantShift."""

    layer: Layer
    weight: Array
    mul: Array
    add: Array
    signed: bool

    def evaluate(self, x: Array) -> Array:
        scaled = self.layer.multiply(x, self.weight) * self.mul + self.add
        least = -128 if self.signed else 0
        result: Array = np.clip((scaled + 2**SHIFT // 2) // 2**SHIFT, least, least + 255)
        return result

    def export(self, graph: "Graph") -> None:
        self.layer.export(graph, self.weight)
        graph.append(
            "RequantShift",
            f"{self.layer.name}_requant",
            {"mul": self.mul, "add": self.add},
            div=2**SHIFT,
            signed=int(self.signed),
            n_levels_out=256,
        )


def quantise(layers: list[Layer], images: Array) -> list[IntegerLayer]:
    """Scales each channel's weights, and each layer's outputs on `images`, to fill 8 bits."""
    quantised = []
    input_step = 1 / WHITE
    for layer, y in zip(layers, activations(layers, images)[1:], strict=True):
        signed = layer is layers[-1]
        output_step = np.abs(y).max() / (127 if signed else 255)
        weight_steps = np.abs(layer.weight).max(axis=tuple(range(1, y.ndim)), keepdims=True) / 127
        weight = np.round(layer.weight / weight_steps)
        mul, add = (
            per_channel(np.round(real / output_step * 2**SHIFT), y.ndim)
            for real in (input_step * weight_steps, layer.bias)
        )
        quantised.append(IntegerLayer(layer, weight, mul, add, signed))
        input_step = output_step
    return quantised


class Graph:
    """A chain of ONNX nodes. As Deeploy does, it declares integer tensors as floats."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.last = "image"

    def append(
        self,
        op: str,
        name: str,
        constants: dict[str, Array | NDArray[np.int64]],
        **attributes: int | list[int],
    ) -> None:
        inputs = [self.last]
        for role, value in constants.items():
            inputs.append(f"{name}_{role}")
            stored = value.astype(np.float32) if value.dtype == np.float64 else value
            self.constants.append(numpy_helper.from_array(stored, inputs[-1]))
        self.last = f"{name}_out"
        node = helper.make_node(op, inputs, [self.last], name)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self.nodes.append(node)

    def model(self) -> onnx.ModelProto:
        self.nodes[-1].output[0] = "scores"
        image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 1, 8, 8])
        scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, [1, 10])
        graph = helper.make_graph(self.nodes, "digits", [image], [scores], self.constants)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])


def main() -> None:
    random = np.random.default_rng(0)
    digits = load_digits()
    images, labels = digits.images[:, np.newaxis], digits.target
    held_out, training = np.split(random.permutation(len(images)), [HELD_OUT])
    layers = train(images[training], labels[training], random)

    graph, scores = Graph(), images[held_out]
    for layer in quantise(layers, images[training]):
        layer.export(graph)
        scores = layer.evaluate(scores)
    for kind, values in ("float", activations(layers, images[held_out])[-1]), ("integer", scores):
        right = np.sum(values.argmax(axis=1) == labels[held_out])
        print(f"{kind}: {right} of {HELD_OUT} held-out digits right ({right / HELD_OUT:.1%})")
    print(f"the first samples show {labels[held_out[:8]]}")

    folder = Path(__file__).parent
    onnx.save(graph.model(), folder / "network.onnx")
    inputs = images[held_out, np.newaxis].astype(np.uint8)
    outputs = scores[:, np.newaxis].astype(np.int8)
    for prefix, chosen in ("", 0), ("samples_", slice(SAMPLES)):
        np.savez_compressed(folder / f"{prefix}inputs.npz", image=inputs[chosen])
        np.savez_compressed(folder / f"{prefix}outputs.npz", scores=outputs[chosen])


if __name__ == "__main__":
    main()
