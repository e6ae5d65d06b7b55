#include <tarn/vortex.hpp>

#include "format.hpp"

namespace cli {
namespace {

namespace vortex = tarn::vortex;

Report report_metadata(const vortex::Metadata& metadata) {
  if (const auto* unit = metadata.get_if<vortex::TimeUnit>()) return {{"unit", to_string(*unit)}};
  if (const auto* stamp = metadata.get_if<vortex::TimestampMetadata>()) {
    return {{"unit", to_string(stamp->unit)},
            {"zone", stamp->zone.empty() ? Report() : Report(stamp->zone)}};
  }
  return {{"hex", tarn::to_hex(metadata.get_if<vortex::OpaqueMetadata>()->bytes)}};
}

Report report_dtype(const vortex::DType& type) {
  using vortex::Kind;
  Report report{{"kind", to_string(type.kind())}, {"nullable", type.nullable()}};
  if (type.kind() == Kind::primitive) report["ptype"] = to_string(type.ptype());
  if (type.kind() == Kind::fixed_size_list) report["size"] = type.list_size();
  if (type.kind() == Kind::map) report["keys_sorted"] = type.keys_sorted();
  if (type.kind() == Kind::decimal) {
    report["precision"] = type.precision();
    report["scale"] = type.scale();
  }
  if (type.kind() == Kind::extension) {
    report["id"] = type.id();
    report["metadata"] = report_metadata(type.metadata());
  }
  if (type.kind() != Kind::structure && type.kind() != Kind::tagged_union) {
    for (const vortex::Member& child : type.children())
      report[child.name] = report_dtype(child.type);
    return report;
  }
  Report fields = Report::array();
  for (const vortex::Member& member : type.children()) {
    Report field{{"name", member.name}};
    if (type.kind() == Kind::tagged_union) field["type_id"] = member.type_id;
    field["dtype"] = report_dtype(member.type);
    fields.push_back(std::move(field));
  }
  report["fields"] = std::move(fields);
  return report;
}

bool is_vortex(tarn::Bytes head, tarn::Bytes tail) {
  return tarn::as_text(head).starts_with("VTXF") || tarn::as_text(tail).ends_with("VRTX");
}

tarn::Result<Report> inspect_vortex(const tarn::AnySource& file, const Request& request) {
  TARN_TRY(
      const auto type,
      vortex::read_dtype(file, {.unknown_ids = vortex::UnknownIds::keep_opaque}, request.context));
  return Report{{"type", type.to_string()}, {"dtype", report_dtype(type)}};
}

}  // namespace

std::vector<Format> vortex_formats() {
  return {{.name = "vortex", .recognises = is_vortex, .inspect = inspect_vortex}};
}

}  // namespace cli
