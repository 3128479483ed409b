#include "compiler/cpu/runtime/onednn.h"

#include <dnnl.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <ranges>
#include <vector>

#include "compiler/cpu/runtime/runtime.h"

namespace hlopipe::cpu_runtime {
namespace {

using Layout = const_dnnl_memory_desc_t;

// Owns what one convolution takes from oneDNN. After a failure it does nothing
// more.
class Session {
 public:
  Session() {
    engine_ = Make(dnnl_engine_create, dnnl_engine_destroy, dnnl_cpu, 0);
    stream_ = Make(dnnl_stream_create, dnnl_stream_destroy, engine_,
                   dnnl_stream_in_order);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    for (const std::function<void()>& release : std::views::reverse(releases_))
      release();
  }

  dnnl_status_t status() const { return status_; }
  dnnl_engine_t engine() const { return engine_; }

  template <typename Handle, typename... Parameters, typename... Arguments>
  Handle Make(dnnl_status_t (*create)(Handle*, Parameters...),
              dnnl_status_t (*destroy)(Handle), Arguments... arguments) {
    Handle handle = nullptr;
    if (status_ == dnnl_success) status_ = create(&handle, arguments...);
    if (status_ == dnnl_success)
      releases_.emplace_back([=] { destroy(handle); });
    return handle;
  }

  dnnl_memory_t Memory(Layout layout, const void* data) {
    return Make(dnnl_memory_create, dnnl_memory_destroy, layout, engine_,
                const_cast<void*>(data));
  }

  void Run(dnnl_primitive_desc_t description,
           std::initializer_list<dnnl_exec_arg_t> arguments) {
    dnnl_primitive_t primitive =
        Make(dnnl_primitive_create, dnnl_primitive_destroy, description);
    if (status_ == dnnl_success)
      status_ = dnnl_primitive_execute(primitive, stream_, arguments.size(),
                                       arguments.begin());
    if (status_ == dnnl_success) status_ = dnnl_stream_wait(stream_);
  }

 private:
  dnnl_status_t status_ = dnnl_success;
  std::vector<std::function<void()>> releases_;
  dnnl_engine_t engine_ = nullptr;
  dnnl_stream_t stream_ = nullptr;
};

// An array as the program has it, and as oneDNN wants it.
class Operand {
 public:
  // oneDNN has the groups of a kernel in a dimension of their own.
  Operand(Session& session, const Convolution::Array& array, int64_t rank,
          const void* data, int64_t groups = 1)
      : session_(session) {
    if (groups > 1) {
      sizes_[0] = groups;
      strides_[0] = array.sizes[0] / groups * array.strides[0];
      rank_ = 1;
    }
    std::copy_n(array.sizes, rank, sizes_ + rank_);
    std::copy_n(array.strides, rank, strides_ + rank_);
    sizes_[rank_] /= groups;
    rank_ += rank;
    given_layout_ = session.Make(dnnl_memory_desc_create_with_strides,
                                 dnnl_memory_desc_destroy, rank_, sizes_,
                                 dnnl_f32, strides_);
    given_ = session.Memory(given_layout_, data);
  }

  Layout LayoutWith(dnnl_format_tag_t tag) const {
    return session_.Make(dnnl_memory_desc_create_with_tag,
                         dnnl_memory_desc_destroy, rank_, sizes_, dnnl_f32,
                         tag);
  }

  dnnl_memory_t In(Layout layout) {
    wanted_layout_ = layout;
    wanted_ = dnnl_memory_desc_equal(layout, given_layout_)
                  ? given_
                  : session_.Memory(layout, DNNL_MEMORY_ALLOCATE);
    return wanted_;
  }
  void Read() { Reorder(given_layout_, given_, wanted_layout_, wanted_); }
  void WriteBack() { Reorder(wanted_layout_, wanted_, given_layout_, given_); }

 private:
  void Reorder(Layout from_layout, dnnl_memory_t from, Layout to_layout,
               dnnl_memory_t to) {
    if (from == to) return;
    session_.Run(
        session_.Make(dnnl_reorder_primitive_desc_create,
                      dnnl_primitive_desc_destroy, from_layout,
                      session_.engine(), to_layout, session_.engine(), nullptr),
        {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
  }

  Session& session_;
  int rank_ = 0;
  dnnl_dims_t sizes_ = {}, strides_ = {};
  Layout given_layout_ = nullptr, wanted_layout_ = nullptr;
  dnnl_memory_t given_ = nullptr, wanted_ = nullptr;
};

}  // namespace

int ConvolveWithOneDnn(const Convolution& c, const float* input,
                       const float* kernel, float* output) {
  const int64_t rank = 2 + c.spatial_rank;
  Session session;
  Operand source(session, c.input, rank, input),
      weights(session, c.kernel, rank, kernel, c.groups),
      destination(session, c.output, rank, output);
  // oneDNN is fast with the features last, and most programs have them so.
  constexpr dnnl_format_tag_t kFeaturesLast[] = {dnnl_nwc, dnnl_nhwc,
                                                 dnnl_ndhwc};
  const dnnl_format_tag_t tag = kFeaturesLast[c.spatial_rank - 1];
  dnnl_primitive_desc_t description = session.Make(
      dnnl_convolution_forward_primitive_desc_create,
      dnnl_primitive_desc_destroy, session.engine(), dnnl_forward_inference,
      dnnl_convolution_direct, source.LayoutWith(tag),
      weights.LayoutWith(dnnl_format_tag_any), nullptr,
      destination.LayoutWith(tag), c.strides, c.gaps, c.padding_low,
      c.padding_high, nullptr);
  if (session.status() != dnnl_success) return session.status();

  const auto wanted = [&](dnnl_query_t query) {
    return dnnl_primitive_desc_query_md(description, query, 0);
  };
  const std::initializer_list<dnnl_exec_arg_t> arguments = {
      {DNNL_ARG_SRC, source.In(wanted(dnnl_query_src_md))},
      {DNNL_ARG_WEIGHTS, weights.In(wanted(dnnl_query_weights_md))},
      {DNNL_ARG_DST, destination.In(wanted(dnnl_query_dst_md))}};
  source.Read();
  weights.Read();
  session.Run(description, arguments);
  destination.WriteBack();
  return session.status();
}

}  // namespace hlopipe::cpu_runtime
