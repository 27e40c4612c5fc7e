"""A scene's nodes under edits, and the arrays that it takes."""

import pickle
import random

import numpy as np
import pytest

import oneshade as osh


def test_nodes_behave_as_a_plain_list_under_random_edits():
    chance, scene, expected = random.Random(0), osh.Scene(), []
    for _ in range(30):
        for _ in range(chance.choice((2, 300))):
            parent = chance.choice(expected) if expected and chance.random() < 0.5 else None
            expected.append(scene.add(name=chance.choice("abcdef"), parent=parent))
        chance.choice(expected).name = chance.choice("abg")
        for _ in range(min(chance.choice((1, 100)), len(expected) // 4)):
            gone = [chance.choice(expected or [None])]
            for node in expected:
                gone += [node] if node.parent in gone else []
            if expected:
                assert scene.below(gone[0]) == gone
                scene.remove(gone[0])
                expected = [node for node in expected if node not in gone]
        assert list(scene.nodes) == scene.nodes[:] == expected and len(scene.nodes) == len(expected)
        for name in "abcdefg":
            first = next((node for node in expected if node.name == name), None)
            assert scene.nodes[name] is first if first else name not in scene.nodes
    assert [node.id for node in pickle.loads(pickle.dumps(scene)).nodes] == [node.id for node in expected]


def test_a_removed_node_is_no_longer_of_the_scene():
    scene = osh.Scene()
    child = scene.add(parent=scene.add(name="group"))
    scene.remove(scene.nodes["group"])
    for misuse in (
        lambda: scene.add(parent=child),
        lambda: scene.remove(child),
        lambda: scene.nodes["group"],
    ):
        with pytest.raises(osh.Error):
            misuse()
    assert child not in scene.nodes and not scene.nodes


@pytest.mark.parametrize(
    "view",
    [
        lambda base: np.broadcast_to(base, base.shape),
        lambda base: np.frombuffer(memoryview(base).toreadonly(), base.dtype).reshape(base.shape),
    ],
)
def test_a_read_only_view_of_memory_that_can_change_is_copied(view):
    pixels, points = np.zeros((2, 2, 4), np.uint8), np.zeros((3, 3), np.float32)
    image, mesh = osh.Image(view(pixels)), osh.Mesh(view(points))
    pixels[:], points[:] = 9, 9
    assert not image.pixels.any() and not mesh.positions.any()


def test_memory_that_cannot_change_is_shared():
    points = np.frombuffer(bytes(36), np.float32).reshape(3, 3)
    assert np.shares_memory(osh.Mesh(points).positions, points)
