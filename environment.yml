# From the checkout: conda env create -f environment.yml
name: rankknn-lite
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12
  - filelock>=3.13
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyterlab>=4.2
  - lazy-loader>=0.4
  - llvmlite>=0.44
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0.2
  - openpyxl>=3.1
  - papermill>=2.6
  - pillow>=10
  - psutil>=5.9
  - pyarrow>=16
  - scipy>=1.13
  - seaborn-base>=0.13.2
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - pandas>=3.1
      - -e .
