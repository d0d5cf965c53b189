"""Runs a model over a column of Parquet files, on all the machines of a Ray cluster.

    python examples/ray_batch_inference.py model.pt rows/ predictions/ --workers 2

The model is pickled here and compiled on each worker, for that worker's processor. The workers need
Braze and NumPy, but neither PyTorch nor the model's file.
"""

import argparse

import braze
import ray


class Predictor:
    """One lives in each worker, so the model is compiled once there, and not for each batch."""

    def __init__(self, model, column):
        self.model = model
        self.column = column

    def __call__(self, batch):
        predictions = self.model(batch.pop(self.column))
        node = ray.get_runtime_context().get_node_id()
        return {**batch, "prediction": predictions, "node": [node] * len(predictions)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a file of torch.jit.save or braze.save")
    parser.add_argument("source", help="a Parquet file, or a folder of them")
    parser.add_argument("destination", help="a folder for the other columns and the predictions")
    parser.add_argument("--column", default="features", help="the column of tensors to read")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--threads", type=int, default=1, help="for each worker")
    parser.add_argument("--batch-size", type=int, default=256)
    options = parser.parse_args()

    # Without `threads`, each worker on a machine would use all of its CPUs.
    model = braze.load(options.model, threads=options.threads)
    ray.init(address="auto")
    # Ray gives a block to one worker, and may read many small files as one block.
    rows = ray.data.read_parquet(options.source)
    blocks = rows.repartition(target_num_rows_per_block=options.batch_size)
    predictions = blocks.map_batches(
        Predictor,
        fn_constructor_args=(model, options.column),
        compute=ray.data.ActorPoolStrategy(size=options.workers),
        num_cpus=options.threads,
        batch_size=options.batch_size,
    )
    predictions.write_parquet(options.destination)


if __name__ == "__main__":
    main()
