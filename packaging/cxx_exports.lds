/* Only our own symbols. So libhlopipe_cxx.so keeps its protobuf to itself, and a program may have another. */
{
  global: _Z*7hlopipe*;
  local: *;
};
