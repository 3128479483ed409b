/* libhlopipe_cxx.so keeps its protobuf to itself, so that a program may have another. */
{
  global: _Z*7hlopipe*;
  local: *;
};
