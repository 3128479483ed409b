/* libhlopipe.so offers the C API and nothing else. */
{
  global: hlopipe_*;
  local: *;
};
