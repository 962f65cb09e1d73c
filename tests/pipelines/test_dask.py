"""A real cluster of two worker processes on loopback."""

import os
import signal
from argparse import ArgumentParser

import pytest

import shapeext as sx
from shapeext.cli.main import main
from shapeext.cli.scheduler import add_scheduler, executor_for

distributed = pytest.importorskip("distributed")

ARRIVALS = []  # each worker process has its own


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def arguments(*words):
    parser = ArgumentParser()
    add_scheduler(parser)
    return parser.parse_args(words)


def outcomes(results):
    return [(result.source, result.value, result.error, result.size) for result in results]


def count_arrivals(model_class):
    """Run on a worker: note each time that a model is built there."""
    build = model_class.__init__

    def counted(self, *parts):
        ARRIVALS.append(1)
        build(self, *parts)

    model_class.__init__ = counted


def arrivals_so_far():
    return len(ARRIVALS)


def test_without_the_option_there_is_no_executor():
    with executor_for(arguments()) as executor:
        assert executor is None


def test_the_cluster_gives_the_local_results(client, model, files):
    images = [*files, files[0].with_name("missing.png")]
    with executor_for(arguments("--scheduler", client.scheduler.address)) as executor:
        found = outcomes(sx.find_many(model, images, executor=executor))
    assert found == outcomes(sx.find_many(model, images))
    assert outcomes(sx.extract_many(images, executor=client)) == outcomes(sx.extract_many(images))


def test_the_commands_print_the_same_with_a_scheduler(client, model, files, tmp_path, capsys):
    def outputs(name, *options):
        model.save(tmp_path / "part.model")
        folder, index = str(files[0].parent), str(tmp_path / name)
        assert main(["find", str(tmp_path / "part.model"), folder, "--json", *options]) == 0
        assert main(["index", index, folder, "--json", *options]) == 0
        assert main(["search", index, str(files[0]), "--json"]) == 0
        return capsys.readouterr().out

    with distributed.get_task_stream(client) as stream:
        remote = outputs("remote.db", "--scheduler", client.scheduler.address)
    assert len(stream.data) >= 2 * len(files)
    assert remote == outputs("local.db")


def test_the_model_does_not_travel_with_each_image(client, model, files):
    client.run(count_arrivals, type(model))
    assert len(list(sx.find_many(model, files * 3, executor=client))) == 36
    arrivals = client.run(arrivals_so_far)
    assert max(arrivals.values()) == 1


def test_killing_the_workers_that_hold_the_model_loses_nothing(client, model, files):
    results = sx.find_many(model, files * 3, executor=client)
    found = [next(results) for _ in range(3)]
    holders = next(workers for key, workers in client.who_has().items() if "same" in key)
    for process in client.run(os.getpid, workers=list(holders)).values():
        os.kill(process, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert outcomes([*found, *results]) == outcomes(sx.find_many(model, files)) * 3
