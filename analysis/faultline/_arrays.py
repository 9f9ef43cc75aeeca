"""Opens the groups of a result file as xarray datasets, through h5netcdf."""

import h5netcdf
import h5py
import pandas as pd
import xarray as xr
from xarray.backends import H5NetCDFStore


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
