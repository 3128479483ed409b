# The TensorFlow that the tests compare with. See references.bzl.
name: hlopipe-tensorflow
channels:
  - conda-forge
dependencies:
  - python=3.11
  - tensorflow=2.19.1=cpu*
  - keras=3.15.1
  - numpy=2.4.6
