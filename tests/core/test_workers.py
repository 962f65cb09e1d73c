import pytest

from shapeext.core import workers


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/jobs/7", {"cpu.max": "max 100000", "jobs/7/cpu.max": "150000 100000"}, 2),
        ("0::/jobs/7", {"jobs/cpu.max": "100000 100000", "jobs/7/cpu.max": "800000 100000"}, 1),
        ("0::/jobs/7", {"jobs/8/cpu.max": "100000 100000"}, None),
        (
            "3:memory:/\n2:cpu,cpuacct:/a",
            {"cpu/a/cpu.cfs_quota_us": "300", "cpu/a/cpu.cfs_period_us": "100"},
            3,
        ),
        ("2:cpu:/docker/a", {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, None),
    ],
)
def test_the_quota_is_the_tightest_above_the_process(groups, files, cores, tmp_path, monkeypatch):
    for name, text in {"own": groups, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(workers, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(workers, "_GROUP_ROOT", tmp_path)
    assert workers._container_quota.__wrapped__() == cores
