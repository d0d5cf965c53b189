"""examples/ray_batch_inference.py on a cluster of a head and two workers.

The cluster runs in namespaces of its own, where it reaches only the loopback interface, and where
all its processes end with the test. Run as a program, this file is what runs in there.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import braze
import numpy
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "ray_batch_inference.py"
ROWS, FILES = 1000, 8
ISOLATED = "unshare --map-root-user --net --pid --mount-proc --kill-child".split()
SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Makes Ray use the loopback address on any system.
    "RAY_DATA_DEFAULT_WAIT_FOR_MIN_ACTORS_S": "300",  # Or the first worker may do it all.
}


def test_two_workers_give_pytorchs_predictions():
    pytest.importorskip("ray")
    import torch
    from pyarrow import parquet

    layers = torch.nn.Linear(16, 32), torch.nn.GELU(), torch.nn.Linear(32, 4), torch.nn.Softmax(1)
    model, features = torch.nn.Sequential(*layers), torch.randn(ROWS, 16)
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        braze.save(braze.script(model), folder / "model.pt")
        write_rows(features.numpy(), folder / "rows")
        command = [*ISOLATED, sys.executable, __file__, name]
        private = {"HOME": name, "RAY_TMPDIR": name}
        subprocess.run(command, env=os.environ | SETTINGS | private, check=True, timeout=900)
        table = parquet.read_table(folder / "predictions").sort_by("id")

    assert table["id"].to_pylist() == list(range(ROWS))
    predictions = numpy.stack(table["prediction"].to_pylist())
    numpy.testing.assert_allclose(predictions, model(features).detach(), atol=1e-6)
    assert len(set(table["node"].to_pylist())) == 2


def write_rows(features, folder):
    import pyarrow
    from pyarrow import parquet

    folder.mkdir()
    for ids in numpy.array_split(numpy.arange(ROWS), FILES):
        column = pyarrow.FixedShapeTensorArray.from_numpy_ndarray(features[ids])
        parquet.write_table(
            pyarrow.table({"id": ids, "features": column}), folder / f"{ids[0]}.parquet"
        )


def run_example_on_cluster(folder):
    from ray.cluster_utils import Cluster

    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    common = {"object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1", "wait": False}
    cluster = Cluster()
    cluster.add_node(num_cpus=0, include_dashboard=False, **common)
    # Two threads leave room on a worker for reading and writing, but not for a second model.
    for _ in range(2):
        cluster.add_node(num_cpus=3, **common)
    files = [folder / name for name in ("model.pt", "rows", "predictions")]
    command = [sys.executable, EXAMPLE, *files, "--threads", "2", "--batch-size", "100"]
    subprocess.run(command, env=os.environ | {"RAY_ADDRESS": cluster.address}, check=True)
    cluster.shutdown()


if __name__ == "__main__":
    run_example_on_cluster(Path(sys.argv[1]))
