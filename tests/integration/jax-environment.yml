# The JAX, and so the XLA, that the tests compare with. See references.bzl.
name: hlopipe-jax
channels:
  - conda-forge
dependencies:
  - python=3.11
  - jax=0.10.2
  - jaxlib=0.10.2=cpu*
  - numpy=2.4.6
