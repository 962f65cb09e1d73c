"""Shapes as signed distances over complex points, negative inside, and exact renderings of them."""

import numpy as np

import shapeext as sx

CENTRE = 63.5 + 63.5j  # of an example


def box(width, height, at=0):
    return lambda z: np.maximum(abs((z - at).real) - width / 2, abs((z - at).imag) - height / 2)


def disc(radius, at=0):
    return lambda z: abs(z - at) - radius


def union(*shapes):
    return lambda z: np.min([shape(z) for shape in shapes], axis=0)


def minus(shape, hole):
    return lambda z: np.maximum(shape(z), -hole(z))


def outline(shape, width):
    return lambda z: abs(shape(z)) - width / 2


def placed(shape, at, angle=0.0, scale=1.0, mirror=False):
    def distance(z):
        own = (z - at) / (scale * np.exp(1j * angle))
        return scale * shape(-own.conj() if mirror else own)

    return distance


BRACKET = minus(union(box(90, 22, -20j), box(24, 70, -33 + 4j), disc(19, 28 - 2j)), disc(8, 28))


def ink(shape, size):
    y, x = np.indices(size[::-1])
    return np.clip(0.5 - shape(x + 1j * y), 0, 1)


def render(*shapes, size=(256, 256)):
    return np.rint(230 - 200 * ink(union(*shapes), size)).astype(np.uint8)


def example(shape, **options):
    return sx.Example(render(placed(shape, CENTRE), size=(128, 128)), **options)


def teach(shape):
    return sx.train([example(shape)], "rigid")


def positions(found):
    return found.positions @ (1, 1j)


def degrees_off(found, angle, symmetry=1):
    return abs(np.angle(np.exp(1j * symmetry * (found.angles - angle)), deg=True)) / symmetry
