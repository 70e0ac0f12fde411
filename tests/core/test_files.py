import ntpath
from types import SimpleNamespace

from maxent_eda.core import files


def test_a_path_on_another_drive_stays_absolute(monkeypatch):
    monkeypatch.setattr(files, "os", SimpleNamespace(path=ntpath, sep="\\", fspath=str))
    assert files.path_from(r"C:\work\study", r"C:\work\data\a.csv") == "../data/a.csv"
    assert files.path_from(r"C:\work\study", r"D:\data\a.csv") == "D:/data/a.csv"
