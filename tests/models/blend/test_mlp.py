"""The blend's network learns, and knows its own gradients."""

import numpy as np

from likemind.kernels.network import Batches
from likemind.models.blend import mlp


def test_it_learns_an_interaction_and_knows_its_gradients():
    random = np.random.default_rng(0)
    features = random.standard_normal((2, 4000), np.float32)
    labels = features[0] * features[1] > 0
    scaling = mlp.scaling(["a", "b"], features.mean(axis=1), features.std(axis=1))
    batches = Batches(
        np.array(np.hsplit(mlp.standardized(scaling, features), 4)),
        labels.astype(np.float32).reshape(4, -1),
        np.full((4, 1000), 1e-3, np.float32),
    )
    network = mlp.averaged(
        [scaling | mlp.train(batches, np.arange(4), mlp.Schedule(400, 0.05), random) for _ in range(2)]
    )
    assert np.mean((mlp.probabilities(network, features) > 0.5) == labels) > 0.93
    step = np.array([[1e-3], [0]], np.float32)
    rise = mlp.probabilities(network, features + step) - mlp.probabilities(network, features - step)
    np.testing.assert_allclose(mlp.gradients(network, features)[0], rise / 2e-3, atol=0.02)
