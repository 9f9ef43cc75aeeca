# For building without root:  conda env create -f environment.yml && conda activate faultline
name: faultline
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.21
  - git # CMake fetches pcg-cpp with it
  - ninja
  - mpich
  - tbb-devel >=2021.6
  - hdf5 =*=nompi*
  - libboost-devel
  - tomlplusplus
  - nlohmann_json
  - fmt
  - libhwy
  - icu
  - zlib
  - pybind11 >=2.10
  - python >=3.10
  - beautifulsoup4 >=4.10
  - h5netcdf >=1.1
  - h5py
  - jinja2
  - matplotlib-base
  - numpy
  - pandas
  - scipy
  - tomlkit
  - xarray
  - pip
  - pip: ["ClusterShell>=1.9"]  # conda-forge lacks it
  # For the tests.
  - catch2
  - ipykernel
  - nbclient
  - nbformat
  - netcdf4
  - pytest
  - setuptools
  - wheel
