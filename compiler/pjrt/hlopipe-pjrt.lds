/* A plugin has one symbol, so that it shares nothing with its caller or with another plugin. */
{
  global: GetPjrtApi;
  local: *;
};
