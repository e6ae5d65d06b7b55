#pragma once

#include <tarn/c/detail/handles.hpp>

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_code tarn_error_code(const tarn_error* error) { return error ? error->code : TARN_OK; }

const char* tarn_error_message(const tarn_error* error) {
  return error ? error->message.c_str() : "";
}

int tarn_error_host_code(const tarn_error* error) { return error ? error->host_code : 0; }

void tarn_error_free(tarn_error* error) {
  if (error != tarn::detail::out_of_memory_error()) delete error;
}

tarn_error* tarn_context_new(tarn_float_order float_order, tarn_context** out) {
  using namespace tarn::detail;
  static_assert(static_cast<int>(tarn::FloatOrder::ieee) == TARN_FLOATS_IEEE);
  return make_handle(out, [&]() -> tarn::Result<tarn_context> {
    if (float_order < TARN_FLOATS_PAIMON || float_order > TARN_FLOATS_IEEE) {
      return invalid(float_order, " is not a tarn_float_order");
    }
    auto shared = std::make_shared<SharedContext>();
    shared->context.float_order = static_cast<tarn::FloatOrder>(float_order);
    shared->context.counters = &shared->counters;
    shared->context.cancelled = &shared->cancelled;
    return tarn_context{std::move(shared)};
  });
}

void tarn_context_cancel(tarn_context* context) {
  if (context) context->shared->cancelled = true;
}

uint64_t tarn_context_reads(const tarn_context* context) {
  return context ? context->shared->counters.reads.load() : 0;
}

uint64_t tarn_context_bytes_read(const tarn_context* context) {
  return context ? context->shared->counters.bytes_read.load() : 0;
}

void tarn_context_free(tarn_context* context) { delete context; }

// NOLINTEND(misc-definitions-in-headers)
