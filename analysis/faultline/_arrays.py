"""From an HDF5 group to an xarray dataset, with no need for netCDF libraries."""

from typing import Any

import h5py
import numpy as np
import pandas as pd
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing
from xarray.core.indexes import PandasIndex


class _OnDisk(BackendArray):
    """Reads only the part that is asked for, when it is asked for."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self.dataset = dataset
        self.shape = dataset.shape
        self.dtype = dataset.dtype

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.OUTER_1VECTOR, self._read)

    def _read(self, key: Any) -> Any:
        if not self.dataset:
            raise ValueError("the result is closed; call .load() on its samples before closing it")
        return np.asarray(self.dataset[key])


def _labels(dataset: h5py.Dataset) -> dict[str, str]:
    return {name: dataset.attrs[name] for name in ("units", "long_name")}


def _dimensions(name: str, dataset: h5py.Dataset) -> list[str]:
    if h5py.h5ds.is_scale(dataset.id):
        return [name]
    return [axis[0].name.rsplit("/", 1)[1] for axis in dataset.dims]


def load_group(group: h5py.Group) -> xr.Dataset:
    variables = {}
    for name, item in group.items():
        if isinstance(item, h5py.Dataset):
            values = item.asstr()[()] if item.dtype == object else item[()]
            variables[name] = (_dimensions(name, item), values, _labels(item))
    return xr.Dataset(variables, attrs=dict(group.attrs))


def lazy_samples(group: h5py.Group, first: int) -> xr.Dataset:
    lazily: Any = indexing.LazilyIndexedArray  # xarray gives it no types
    variables = {name: (["trajectory"], lazily(_OnDisk(item)), _labels(item))
                 for name, item in group.items() if name != "trajectory"}
    numbers = pd.RangeIndex(first, first + len(group["trajectory"]))
    if hasattr(xr, "Coordinates"):
        return xr.Dataset(variables, coords={"trajectory": numbers})
    # Older releases, such as Debian 12's, would write the range out, at 8 bytes a trajectory.
    index = PandasIndex(numbers, "trajectory")
    return xr.Dataset(variables)._overwrite_indexes({"trajectory": index}, index.create_variables())
