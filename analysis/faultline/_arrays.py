"""Opens the groups of a result file as xarray datasets, through h5netcdf."""

import re
from typing import Any

import h5netcdf
import h5py
import pandas as pd
import xarray as xr
from xarray.backends import H5NetCDFStore
from xarray.indexes import PandasIndex

from faultline._values import as_typed


class _DateIndex(PandasIndex):
    """An axis of dates is stored as text. This lets `sel` take Python's dates for it too."""

    def sel(self, labels: dict[Any, Any], method: Any = None, tolerance: Any = None) -> Any:
        def text(label: Any) -> Any:
            if isinstance(label, slice):
                return slice(text(label.start), text(label.stop), label.step)
            return label if label is None or isinstance(label, xr.DataArray) else as_typed(label)

        return super().sel({name: text(label) for name, label in labels.items()}, method, tolerance)


def with_date_indexes(data: xr.Dataset) -> xr.Dataset:
    for name in list(data.indexes):
        if all(isinstance(each, str) and re.match(r"\d{4}-\d\d-\d\d", each)
               for each in data[name].values):
            data = data.drop_indexes([name]).set_xindex([name], _DateIndex)
    return data


def _open_group(group: h5py.Group, without: list[str]) -> xr.Dataset:
    # This is a second handle on the open file. A new run may have replaced the file at its path.
    file = h5netcdf.File(group.file.id.reopen(), "r", decode_vlen_strings=True)
    store = H5NetCDFStore(file, group.name)  # type: ignore[no-untyped-call]
    return xr.open_dataset(store, engine="store", decode_cf=False, cache=False,
                           drop_variables=without)


def load_group(group: h5py.Group) -> xr.Dataset:
    with _open_group(group, without=[]) as dataset:
        return dataset.load()


def lazy_samples(group: h5py.Group, first: int) -> xr.Dataset:
    """Values are read when they are used, so the dataset keeps the file open while it lives."""
    # The stored trajectory numbers would take 8 bytes each in memory, and a range takes none.
    numbers = pd.RangeIndex(first, first + len(group["trajectory"]), name="trajectory")
    samples = _open_group(group, without=["trajectory"])
    return xr.Dataset.from_dataframe(pd.DataFrame(index=numbers)).assign(samples.data_vars)
