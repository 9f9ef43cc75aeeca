# For building without root:  conda env create -f environment.yml && conda activate faultline
name: faultline
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake >=3.21
  - ninja
  - mpich
  - tbb-devel
  - hdf5 =*=nompi*
  - libboost-devel
  - tomlplusplus
  - nlohmann_json
  - fmt
  - libhwy
  - icu
  - python >=3.10
  - beautifulsoup4 >=4.10
  - h5py
  - matplotlib-base
  - numpy
  - pandas
  - scipy
  - xarray
  # For the tests.
  - catch2
  - netcdf4
  - pip
  - pytest
  - setuptools
  - wheel
